package format

import (
	"bytes"
	"errors"

	"github.com/gangsaw/gangsaw/internal/record"
)

var errNoZeekFields = errors.New("no #fields line above this one names its fields")

func zeekFormat() *Format {
	return &Format{
		Name:      "zeek",
		Aliases:   []string{"bro"},
		Summary:   "Zeek's tab-separated logs",
		marker:    "#fields\t",
		newParser: newZeekParser,
	}
}

type zeekParser struct {
	table
	context *Context
	types   [][]byte
}

func newZeekParser(env *env) parser {
	p := &zeekParser{table: table{namedFields: newNamedFields(env)}, context: env.context}
	p.useHeader()
	return p
}

func (p *zeekParser) useHeader() {
	p.name(bytes.Fields(p.context.Header))
	p.types = bytes.Fields(p.context.HeaderTypes)
}

func (p *zeekParser) stateful() bool { return true }

func (p *zeekParser) follow(entry []byte) {
	switch {
	case hasPrefix(entry, "#fields\t"):
		p.context.Header, p.context.HeaderTypes = bytes.Clone(entry[len("#fields\t"):]), nil
	case hasPrefix(entry, "#types\t"):
		p.context.HeaderTypes = bytes.Clone(entry[len("#types\t"):])
	default:
		return
	}
	p.useHeader()
}

func (p *zeekParser) parse(entry []byte) error {
	switch {
	case entry[0] == '#':
		p.follow(entry)
		return errIgnored
	case len(p.columns) == 0:
		return errNoZeekFields
	}
	p.cells = p.cells[:0]
	for more := true; more; {
		var cell []byte
		cell, entry, more = cutByte(entry, '\t')
		p.cells = append(p.cells, cell)
	}
	if err := p.checkWidth(); err != nil {
		return err
	}
	p.begin()
	for i, cell := range p.cells {
		var declared []byte
		if i < len(p.types) {
			declared = p.types[i]
		}
		v := p.value(cell, declared)
		p.put(p.columns[i], &v)
	}
	p.dialects |= zeek
	p.finish()
	return nil
}

func (p *zeekParser) value(cell, declared []byte) record.Value {
	switch string(cell) {
	case "-":
		return record.Value{}
	case "(empty)":
		return record.TextValue(cell[:0])
	}
	switch string(declared) {
	case "bool":
		if string(cell) == "T" || string(cell) == "F" {
			return record.BoolValue(cell[0] == 'T')
		}
	case "", "count", "int", "port", "double", "interval", "time":
		return record.Guess(cell)
	}
	return record.TextValue(unescape(p.row, cell))
}
