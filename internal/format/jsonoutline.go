package format

import "github.com/gangsaw/gangsaw/internal/record"

const (
	// An outline is given up after this many lines in a row that it does not fit.
	outlineMisses = 4
	// outlinePause is how many lines go without one after an outline that fitted none.
	outlinePause = 64
)

// outline reads a line that has the keys of an earlier one, in their order, and so needs no names
// resolved and no claims weighed. It is only a short cut: a line gives the same without it.
type outline struct {
	values []outlinedValue
	tail   []byte
	text   []byte // holds the leads and the tail
	// claims are the line's fields in the order in which they are stored.
	claims   []claim
	date     int // the place of the claim that holds the day, or -1
	dialects dialect

	fitted bool
	// misses counts lines towards the next outline, and is negative during a pause.
	misses int
}

type outlinedValue struct {
	lead   []byte // all from the value before, nulls included, up to this one or its opening quote
	quoted bool
	depth  int
	claim  int
	// start and end are its place in the line that the outline is taken from.
	start, end int
	field      *namedField
}

// byOutline reports whether it has stored the line. If not, it has changed nothing.
func (p *jsonParser) byOutline() bool {
	o, text, i := &p.outline, p.text, 0
	if len(o.claims) == 0 {
		return false
	}
	for k := range o.values {
		value := &o.values[k]
		if !beginsWith(text[i:], value.lead) {
			return false
		}
		i += len(value.lead)
		switch v := &o.claims[value.claim].value; {
		case value.quoted:
			if end := p.plainEnd(i); end < len(text) && text[end] == '"' {
				v.Type, v.Text, i = record.Text, text[i:end], end+1
			} else if v.Text, i = p.escapedString(i, end); i != broken {
				v.Type = record.Text
			}
		case i < len(text) && isDigit(text[i]):
			i = p.number(i, v)
		case i < len(text) && (text[i] == '-' || text[i] == 't' || text[i] == 'f' || text[i] == '['):
			i = p.value(i, value.depth, v)
		default:
			return false
		}
		if i == broken {
			return false
		}
	}
	if string(text[i:]) != string(o.tail) {
		return false
	}
	n := p.fields
	if n.dialects, n.date, n.dateUsed = o.dialects, nil, false; o.date >= 0 {
		n.date = o.claims[o.date].value.Text
	}
	n.store(o.claims)
	o.fitted, o.misses = true, 0
	return true
}

// missed notes a line that it did not fit, and reports whether to take a new outline from that line.
func (o *outline) missed() bool {
	if o.misses++; o.misses < outlineMisses {
		return false
	}
	if o.misses = 0; len(o.claims) > 0 && !o.fitted {
		o.claims, o.misses = o.claims[:0], -outlinePause
		return false
	}
	o.values, o.claims, o.fitted = o.values[:0], o.claims[:0], false
	return true
}

// note adds a value of the line that the outline is taken from.
func (o *outline) note(f *namedField, text []byte, start, end, depth int) {
	quoted := text[start] == '"'
	if quoted {
		start++
	}
	o.values = append(o.values, outlinedValue{quoted: quoted, depth: depth, start: start, end: end, field: f})
}

// complete makes the outline from its notes, once n has stored that line.
func (o *outline) complete(text []byte, n *namedFields) {
	o.text, o.date, o.dialects = append(o.text[:0], text...), -1, n.dialects
	from := 0
	for k := range o.values {
		v := &o.values[k]
		v.lead, from = o.text[from:v.start], v.end
		if !v.field.isKnown() {
			v.claim, o.claims = len(o.claims), append(o.claims, claim{field: v.field})
		}
	}
	o.tail = o.text[from:]
	unknown, known := len(o.claims), make([]*outlinedValue, 0, 64)
	for k := range o.values {
		if o.values[k].field.isKnown() {
			known = append(known, &o.values[k])
		}
	}
	for i, c := range n.claims {
		known[c.arrival].claim, o.claims = unknown+i, append(o.claims, claim{field: c.field, meaning: c.meaning})
		if c.meaning != nil && c.meaning.reading == asDate && (o.date < 0 || c.arrival < n.claims[o.date-unknown].arrival) {
			o.date = unknown + i
		}
	}
}
