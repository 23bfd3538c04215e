package format

import "bytes"

// PanicAt makes the format's parsers panic on an entry that holds word, once they have filled the row.
func (f *Format) PanicAt(word string) {
	sound := f.newParser
	f.newParser = func(env *env) parser { return faultyParser{sound(env), []byte(word)} }
}

type faultyParser struct {
	parser
	word []byte
}

func (p faultyParser) parse(entry []byte) error {
	err := p.parser.parse(entry)
	if bytes.Contains(entry, p.word) {
		panic("a fault in the parser")
	}
	return err
}
