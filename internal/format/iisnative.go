package format

import (
	"bytes"
	"errors"

	"github.com/gangsaw/gangsaw/internal/record"
)

// iisNativeFields are fixed, and go by the names that they have in IIS's W3C logs.
const iisNativeFields = `c-ip cs-username date time s-sitename s-computername s-ip time-taken cs-bytes sc-bytes
	sc-status sc-win32-status cs-method cs-uri-stem cs-uri-query`

var errNotIISNative = errors.New("the line does not begin with client, user, date and time, or lacks some of its 15 fields")

func iisNativeFormat() *Format {
	return &Format{
		Name:      "iis_native",
		Summary:   "IIS's own format: fixed fields parted by commas, in local time",
		newParser: func(env *env) parser { return &iisNativeParser{table{namedFields: newNamedFields(env)}} },
	}
}

type iisNativeParser struct{ table }

func (p *iisNativeParser) parse(line []byte) error {
	line, ok := bytes.CutSuffix(trimSpaces(line), []byte{','})
	if !ok {
		return errNotIISNative
	}
	if p.columns == nil { // Detection makes this parser for many files that never get here.
		p.name(bytes.Fields([]byte(iisNativeFields)))
	}
	for p.cells = p.cells[:0]; ok && len(p.cells) < len(p.columns)-1; {
		var cell []byte
		cell, line, ok = bytes.Cut(line, []byte(", "))
		p.cells = append(p.cells, cell)
	}
	if !ok || !isAddress(p.cells[0]) {
		return errNotIISNative
	}
	p.cells = append(p.cells, line)
	p.putCells()
	p.dialects |= w3c
	if p.finish(); !p.row.Has(record.At) {
		return errNotIISNative
	}
	return nil
}
