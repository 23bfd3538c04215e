package format

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/gangsaw/gangsaw/internal/record"
)

var (
	errNoFieldsLine = errors.New("no #Fields line above this one names its fields")
	errW3CTime      = errors.New("the fields date and time do not hold a date and a time")
)

func w3cFormat() *Format {
	return &Format{
		Name:      "w3c",
		Aliases:   []string{"iis"},
		Summary:   "W3C extended, with a #Fields line: IIS, HTTP.sys, Exchange, proxies",
		marker:    "#Fields:",
		newParser: newW3CParser,
	}
}

func cloudFrontFormat() *Format {
	return &Format{
		Name:      "cloudfront",
		Summary:   "Amazon CloudFront standard logs",
		marker:    "#Fields: date time x-edge-location",
		newParser: newW3CParser,
	}
}

type w3cParser struct {
	table
	context *Context
	local   *time.Location
	commas  bool
	// dated says that the rows have a date of their own, and timed a time of day.
	dated, timed bool
}

func newW3CParser(env *env) parser {
	p := &w3cParser{table: table{namedFields: newNamedFields(env)}, context: env.context, local: env.zone}
	p.useHeader()
	return p
}

func (p *w3cParser) stateful() bool { return true }

func (p *w3cParser) follow(entry []byte) {
	if entry[0] != '#' {
		return
	}
	switch directive, value, _ := cutByte(entry, ':'); string(directive) {
	case "#Fields":
		if value = trimSpaces(value); !bytes.Equal(value, p.context.Header) {
			p.context.Header = bytes.Clone(value)
			p.useHeader()
		}
	case "#Time Format": // Windows Firewall's
		p.context.HeaderLocal = string(trimSpaces(value)) == "Local"
		p.useHeader()
	case "#Date":
		date, _, _ := cutByte(trimSpaces(value), ' ')
		p.context.HeaderDate = bytes.Clone(date)
	}
}

func (p *w3cParser) useHeader() {
	names := bytes.Fields(p.context.Header)
	if p.commas = len(names) == 1; p.commas { // as Exchange writes them
		names = bytes.Split(names[0], []byte{','})
	}
	p.name(names)
	has := func(name string) bool {
		return slices.ContainsFunc(p.columns, func(f *namedField) bool { return f.slot.Name == name })
	}
	p.dated, p.timed = has("date") || has("date_local"), has("time") || has("time_local")
	if p.clock.zone = time.UTC; p.context.HeaderLocal || has("time_local") && !has("time") {
		p.clock.zone = p.local
	}
}

func (p *w3cParser) parse(entry []byte) (err error) {
	switch {
	case entry[0] == '#':
		p.follow(entry)
		return errIgnored
	case len(p.columns) == 0:
		return errNoFieldsLine
	case p.commas:
		p.cells, err = splitCells(p.cells[:0], p.row, entry, ',')
	case bytes.IndexByte(entry, '\t') >= 0:
		p.cells, err = splitCells(p.cells[:0], p.row, entry, '\t')
	default:
		p.cells = splitWords(p.cells[:0], p.row, entry)
	}
	if err != nil {
		return err
	}
	if err := p.checkWidth(); err != nil {
		return err
	}
	p.putCells()
	if p.dialects |= w3c; !p.dated && len(p.context.HeaderDate) > 0 {
		p.date = p.context.HeaderDate
	}
	if p.finish(); p.dated && p.timed && !p.row.Has(record.At) {
		return errW3CTime
	}
	return nil
}
