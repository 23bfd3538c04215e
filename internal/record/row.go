package record

import (
	"iter"
	"math"
	"math/bits"
	"slices"
)

// rowWidth is a power of two above the widest schema, so that masking replaces bounds checks.
const rowWidth = 512

// Field is a value that has no column, or does not fit it.
type Field struct {
	Name  string
	Value Value
}

// Row is one record on its way from a parser to a batch. It is reused for every entry, and holds
// views of the entry's text and of its own scratch space: all of them expire at Reset.
type Row struct {
	// Extras become the column extra when the row is stored.
	Extras []Field

	schema  Schema
	present [rowWidth / 64]uint64
	texts   [rowWidth][]byte
	nums    [rowWidth]int64
	scratch []byte
}

// NewRow makes an empty row.
func NewRow(schema Schema) *Row { return &Row{schema: schema} }

// Schema returns the row's columns.
func (r *Row) Schema() Schema { return r.schema }

// Reset makes every column NULL.
func (r *Row) Reset() {
	r.present = [len(r.present)]uint64{}
	r.Extras = r.Extras[:0]
	r.scratch = r.scratch[:0]
}

// Scratch returns an empty slice with room for size bytes, for text that is not in the entry as it
// stands, such as a value with its escapes undone.
func (r *Row) Scratch(size int) []byte {
	if cap(r.scratch)-len(r.scratch) < size {
		// Earlier views keep the old array alive.
		r.scratch = make([]byte, 0, max(size, 2*cap(r.scratch), 4096))
	}
	start := len(r.scratch)
	r.scratch = r.scratch[:start+size]
	return r.scratch[start : start : start+size]
}

// Has reports whether the column holds a value.
func (r *Row) Has(c Col) bool { return r.present[c&(rowWidth-1)>>6]&(1<<(c&63)) != 0 }

// Clear makes the column NULL.
func (r *Row) Clear(c Col) { r.present[c&(rowWidth-1)>>6] &^= 1 << (c & 63) }

// SetText fills a Text or JSON column.
func (r *Row) SetText(c Col, text []byte) {
	r.texts[c&(rowWidth-1)] = text
	r.present[c&(rowWidth-1)>>6] |= 1 << (c & 63)
}

// SetInt fills an Int, Bool or Time column.
func (r *Row) SetInt(c Col, n int64) {
	r.nums[c&(rowWidth-1)] = n
	r.present[c&(rowWidth-1)>>6] |= 1 << (c & 63)
}

// SetFloat fills a Float column.
func (r *Row) SetFloat(c Col, f float64) { r.SetInt(c, int64(math.Float64bits(f))) }

// Text returns what a Text or JSON column holds; it means nothing unless Has(c).
func (r *Row) Text(c Col) []byte { return r.texts[c&(rowWidth-1)] }

// Int returns what any other column holds (of a Float, the bits); it means nothing unless Has(c).
func (r *Row) Int(c Col) int64 { return r.nums[c&(rowWidth-1)] }

// Get returns a column's value, which may be Null.
func (r *Row) Get(c Col) Value {
	if c == NoCol || !r.Has(c) {
		return Value{}
	}
	if t := r.schema[c].Type; !t.IsText() {
		return Value{Type: t, Num: r.Int(c)}
	}
	return Value{Type: r.schema[c].Type, Text: r.Text(c)}
}

// Columns yields the columns that hold a value, in order.
func (r *Row) Columns() iter.Seq[Col] {
	return func(yield func(Col) bool) {
		for w := range (len(r.schema) + 63) / 64 {
			for rest := r.present[w]; rest != 0; rest &= rest - 1 {
				if !yield(Col(w*64 + bits.TrailingZeros64(rest))) {
					return
				}
			}
		}
	}
}

// Put stores a field's value in the slot's column if that is free and the value fits it,
// and otherwise among the extras. No value but Null is dropped.
func (r *Row) Put(slot Slot, v Value) {
	switch {
	case v.Type == Null:
	case slot.Own != NoCol && !r.Has(slot.Own) && r.Set(slot.Own, v):
	default:
		r.Extras = append(r.Extras, Field{slot.Name, v})
	}
}

// Lookup returns a field's value, from its own column or from the extras.
func (r *Row) Lookup(slot Slot) Value {
	if v := r.Get(slot.Own); v.Type != Null {
		return v
	}
	for i := range r.Extras {
		if r.Extras[i].Name == slot.Name {
			return r.Extras[i].Value
		}
	}
	return Value{}
}

// Remove takes a field out of its own column and out of the extras.
func (r *Row) Remove(slot Slot) {
	if slot.Own != NoCol {
		r.Clear(slot.Own)
	}
	if len(r.Extras) > 0 {
		r.Extras = slices.DeleteFunc(r.Extras, func(f Field) bool { return f.Name == slot.Name })
	}
}

// maxExactInt is the largest integer beyond which a float skips some.
const maxExactInt = 1 << 53

// Set stores v in the column if it fits there without loss, and reports whether it did.
func (r *Row) Set(c Col, v Value) bool {
	want := r.schema[c].Type
	if want == Text && v.Type != Null {
		if v.Text == nil && !v.Type.IsText() {
			v.Text = v.AppendText(r.Scratch(32))
		}
		r.SetText(c, v.Text)
		return true
	}
	if v.Type == Text {
		v = Guess(v.Text)
	}
	switch {
	case v.Type == want && want == JSON:
		r.SetText(c, v.Text)
	case v.Type == want:
		r.SetInt(c, v.Num)
	case v.Type == Int && want == Float && -maxExactInt <= v.Num && v.Num <= maxExactInt:
		r.SetFloat(c, float64(v.Num))
	default:
		return false
	}
	return true
}
