package format

import (
	"bytes"
	"slices"
)

func csvFormat() *Format {
	return &Format{
		Name:        "csv",
		Summary:     "rows under a header, parted by commas, semicolons or bars",
		needsHeader: true,
		open:        func(head []byte, _ File, env *env) { findHeader(head, ",;\t|", env) },
		newParser:   func(env *env) parser { return newCSVParser(env, ",;\t|") },
	}
}

func tsvFormat() *Format {
	return &Format{
		Name:        "tsv",
		Summary:     "rows under a header, parted by tabs",
		needsHeader: true,
		open:        func(head []byte, _ File, env *env) { findHeader(head, "\t", env) },
		newParser:   func(env *env) parser { return newCSVParser(env, "\t") },
	}
}

type csvParser struct {
	table
	context       *Context
	separators    string // those that a header may use
	separator     byte
	maxEntryBytes int
}

func newCSVParser(env *env, separators string) *csvParser {
	p := &csvParser{
		table: table{namedFields: newNamedFields(env)}, context: env.context,
		separators: separators, maxEntryBytes: env.maxEntryBytes,
	}
	if env.context.Header != nil {
		p.useHeader(env.context.Header, env.context.Separator)
	}
	return p
}

func (p *csvParser) useHeader(header []byte, separator byte) {
	p.separator = separator
	p.cells, _ = splitCells(p.cells[:0], p.row, header, separator)
	if bytes.HasSuffix(header, []byte("Event ID,Task Category")) { // Windows' Event Viewer leaves its last column unnamed.
		p.cells = append(p.cells, []byte("Message"))
	}
	p.name(p.cells)
	if place := p.context.TimeColumn; place > 0 && place <= len(p.columns) {
		p.columns[place-1].knownName = knownNames()["loggedat"] // a time that keeps its own column too
	}
}

func (p *csvParser) parse(entry []byte) error {
	if p.context.Header == nil {
		p.follow(entry)
	}
	if bytes.Equal(entry, p.context.Header) || p.isTitle(entry) {
		return errIgnored
	}
	return p.parseRow(entry)
}

func (p *csvParser) parseRow(entry []byte) (err error) {
	if p.cells, err = splitCells(p.cells[:0], p.row, entry, p.separator); err != nil {
		return err
	}
	if !slices.ContainsFunc(p.cells, func(cell []byte) bool { return len(cell) > 0 }) {
		return errIgnored
	}
	if err := p.checkWidth(); err != nil {
		return err
	}
	p.putCells()
	p.finish()
	return nil
}

func (p *csvParser) isTitle(entry []byte) bool {
	return slices.ContainsFunc(p.context.Title, func(line []byte) bool { return bytes.Equal(line, entry) })
}

// stateful is true of a file that was named CSV but whose head showed no header.
func (p *csvParser) stateful() bool { return p.context.Header == nil }

// follow takes the first line for the header, or numbers the columns if it is plainly data.
func (p *csvParser) follow(entry []byte) {
	if p.context.Header != nil {
		return
	}
	separator := commonestSeparator(entry, p.separators)
	header := bytes.Clone(entry)
	if p.cells, _ = splitCells(p.cells[:0], p.row, entry, separator); !mayBeNames(p.cells) {
		header = bytes.Repeat([]byte{separator}, max(len(p.cells)-1, 1))
	}
	p.context.Header, p.context.Separator = header, separator
	p.useHeader(header, separator)
}

// entryLength lets a quoted field span lines, but only if that gives a well-formed row of the right
// width. Otherwise the first line stands alone, so that a stray quote costs one line and not the file.
func (p *csvParser) entryLength(text []byte) (length int, whole bool) {
	line := bytes.IndexByte(text, '\n') + 1
	if bytes.Count(text[:line], []byte{'"'})%2 == 0 {
		return line, true
	}
	// Looking further than an entry may be long could only make a longer reject.
	window := text[:min(len(text), p.maxEntryBytes)]
	length, cells := p.rowLength(window)
	switch {
	case length > 0 && window[length-1] == '\n', cells == 0:
		whole = true
	case len(window) < len(text):
		return line, true
	}
	if length < line || cells < p.required {
		return line, whole
	}
	return length, whole
}

// rowLength measures the row that begins text. Length is 0 if a quote stays open; cells is 0 too if
// no further text could make it a row.
func (p *csvParser) rowLength(text []byte) (length, cells int) {
	cells = 1
	opens, closed := true, false // the present cell: nothing but spaces yet; past its closing quote
	for ; length < len(text); length++ {
		switch c := text[length]; {
		case c == '\n':
			return length + 1, cells
		case c == p.separator:
			// One separator too many, at the end of every row, is common.
			if cells, opens, closed = cells+1, true, false; cells > len(p.columns)+1 {
				return 0, 0
			}
		case c == ' ' || c == '\r':
		case closed:
			return 0, 0
		case c == '"' && opens:
			end := quotedEnd(text[length:])
			if end == 0 {
				return 0, cells
			}
			length, closed = length+end-1, true
		default:
			opens = false
		}
	}
	return length, cells
}
