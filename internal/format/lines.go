package format

import "github.com/gangsaw/gangsaw/internal/record"

func linesFormat() *Format {
	return &Format{
		Name:      "lines",
		Summary:   "any text: each line is one message",
		newParser: func(env *env) parser { return linesParser{env.row} },
	}
}

type linesParser struct{ row *record.Row }

func (p linesParser) parse(entry []byte) error {
	p.row.SetText(record.Message, entry)
	return nil
}
