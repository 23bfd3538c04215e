package format

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gangsaw/gangsaw/internal/record"
)

// maxRememberedFields bounds the names that one parser keeps resolved, at about 300 bytes each.
// Logs that use identifiers as keys pass it; the parser then starts afresh, and loses only time.
const maxRememberedFields = 1 << 14

// namedField is one name, resolved once.
type namedField struct {
	path string // as written, with a dot after each enclosing name
	slot record.Slot
	knownName
	members map[string]*namedField

	// Lines mostly repeat the names of the line before. First and next are the first member and the
	// following field as they were last time, and lead is the text that introduced this one.
	first, next *namedField
	lead        []byte
}

func (f *namedField) isKnown() bool { return f.usual != nil || f.inDialect != nil }

// claim is a well-known field's bid for a standard column.
type claim struct {
	field   *namedField
	meaning *meaning
	value   record.Value
	arrival int // its place among the entry's claims
}

// namedFields stores the fields of a format that names them itself. For each entry, call begin,
// then put for each field, then finish.
type namedFields struct {
	row    *record.Row
	clock  *clock
	layout timeLayout
	port   record.Slot

	root       *namedField
	remembered int

	// These concern the present entry. Claims wait for its end, where the dialect is known.
	claims   []claim
	dialects dialect
	date     []byte // the day that a time of day would be on
	// dateUsed says that a time of day was tried with it, and dateJoined that the two made a time.
	dateUsed, dateJoined bool
}

func newNamedFields(env *env) *namedFields {
	return &namedFields{row: env.row, clock: newClock(env), layout: env.layout, port: env.row.Schema().Slot("client_port"), root: &namedField{}}
}

// begin returns the field whose members are the entry's.
func (n *namedFields) begin() *namedField {
	if n.remembered > maxRememberedFields {
		n.root, n.remembered = &namedField{}, 0
	}
	n.claims, n.dialects, n.date, n.dateUsed = n.claims[:0], 0, nil, false
	return n.root
}

func (n *namedFields) member(parent *namedField, name string) *namedField {
	if f := parent.members[name]; f != nil {
		return f
	}
	path := strings.Clone(name) // It may be a view.
	if parent != n.root {
		path = parent.path + "." + path
	}
	if parent.members == nil {
		parent.members = map[string]*namedField{}
	}
	f := n.resolve(path)
	parent.members[path[len(path)-len(name):]] = f
	n.remembered++
	return f
}

func (n *namedFields) resolve(path string) *namedField {
	f := &namedField{path: path, slot: n.row.Schema().Slot(path)}
	f.knownName = knownNames()[bareName(f.slot.Name)]
	if f.slot.Own == record.Level {
		f.slot.Own = record.NoCol // It holds only the seven levels; any other word goes into extra.
	}
	return f
}

func (n *namedFields) put(f *namedField, v *record.Value) {
	n.dialects |= f.signOf
	switch {
	case v.Type == record.Null:
	case !f.isKnown():
		n.row.Put(f.slot, *v)
	default:
		// Member by member: copying a whole value that was just written in parts stalls the processor.
		n.claims = append(n.claims, claim{})
		c := &n.claims[len(n.claims)-1]
		c.field, c.meaning, c.arrival = f, f.usual, len(n.claims)-1
		c.value.Type, c.value.Num, c.value.Text = v.Type, v.Num, v.Text
	}
}

// finish settles the claims.
func (n *namedFields) finish() {
	var claimed, contested uint64
	for i := range n.claims {
		c := &n.claims[i]
		for _, m := range c.field.inDialect {
			if m.only&n.dialects != 0 {
				c.meaning = m
			}
		}
		if c.meaning == nil {
			continue
		}
		if c.meaning.reading == asDate && n.date == nil {
			n.date = c.value.Text
		}
		contested |= claimed & c.meaning.columns
		claimed |= c.meaning.columns
	}
	if contested != 0 {
		slices.SortStableFunc(n.claims, func(a, b claim) int { return cmp.Compare(a.rank(), b.rank()) })
	}
	n.store(n.claims)
}

// store fills the row from claims that are in order of rank.
func (n *namedFields) store(claims []claim) {
	row := n.row
	for i := range claims {
		c := &claims[i]
		switch m, v := c.meaning, &c.value; {
		case m == nil:
			row.Put(c.field.slot, *v)
		// The next two are grant, for the commonest claims.
		case m.reading == asText && v.Type == record.Text && len(v.Text) > 1 && !m.copied && !row.Has(m.col):
			row.SetText(m.col, v.Text)
		case m.reading == asCount && v.Type == record.Int && len(v.Text) > 0 && !m.copied && !row.Has(m.col):
			row.SetInt(m.col, v.Num)
		case !n.grant(c) || m.copied:
			row.Put(c.field.slot, *v)
		}
	}
	if n.dialects&postgres != 0 && n.row.Has(record.Message) && !n.row.Has(record.DurationMS) {
		setPostgresDuration(n.row)
	}
}

func (c claim) rank() int {
	if c.meaning == nil {
		return 0
	}
	return c.meaning.rank
}
