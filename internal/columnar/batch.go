// Package columnar turns rows into Parquet row groups, splices row groups into files, and reads
// both back.
//
// It builds dictionaries and pages itself, straight from the parser's views, because parquet-go's
// writers alone would cost more than a whole build may. It writes, and so reads, only a narrow
// part of Parquet: flat optional columns, zstd, and one data page a column chunk.
package columnar

import (
	"iter"

	"github.com/gangsaw/gangsaw/internal/record"
	pb "github.com/gangsaw/gangsaw/proto"
)

// Batch gathers rows for one row group. It keeps its buffers from one group to the next.
// The zero value is ready for Reset.
type Batch struct {
	schema   record.Schema
	columns  []column
	rows     int
	extra    []byte
	borrowed []byte
	encoder  encoder
}

// column holds the values that are not NULL, and where the NULLs fall between them.
type column struct {
	isText bool
	next   int // the row after that of the last value
	gaps   []gap
	nums   []int64
	texts  textColumn
}

// gap is a run of NULLs in the rows from start up to end.
type gap struct{ start, end int32 }

// NewBatch makes a batch, to be Reset before use.
func NewBatch() *Batch { return new(Batch) }

// Reset empties the batch and gives it its columns.
func (b *Batch) Reset(schema record.Schema) {
	b.schema, b.rows, b.borrowed = schema, 0, nil
	if missing := len(schema) - len(b.columns); missing > 0 {
		b.columns = append(b.columns, make([]column, missing)...)
	}
	for i := range schema {
		c := &b.columns[i]
		c.isText, c.next, c.gaps, c.nums = schema[i].Type.IsText(), 0, c.gaps[:0], c.nums[:0]
		c.texts.reset()
	}
}

// Append copies a row of the batch's schema, with its extras as the column extra. Bytes that are
// not UTF-8 become U+FFFD.
func (b *Batch) Append(row *record.Row) {
	if len(row.Extras) > 0 {
		b.extra = row.AppendExtras(b.extra[:0])
		row.SetText(record.Extra, b.extra)
	}
	for col := range row.Columns() {
		c := &b.columns[col]
		if c.next != b.rows {
			c.gaps = append(c.gaps, gap{int32(c.next), int32(b.rows)})
		}
		c.next = b.rows + 1
		if !c.isText {
			c.nums = append(c.nums, row.Int(col))
			continue
		}
		t := &c.texts
		if s, ok := spanIn(b.borrowed, row.Text(col)); ok {
			t.staged[t.stagedCount%stageSize] = s
			t.stagedCount++
			continue
		}
		if t.stagedCount > 0 {
			t.drain(b.borrowed)
		}
		t.add(row.Text(col))
	}
	if b.rows++; b.rows%stageSize == 0 {
		b.drain()
	}
}

// Borrow promises that text stays as it is until the next Borrow or Reset. Views of it are then
// copied several at a time, which is quicker.
func (b *Batch) Borrow(text []byte) {
	b.drain()
	b.borrowed = text
}

func (b *Batch) drain() {
	for i := range b.schema {
		if t := &b.columns[i].texts; t.stagedCount > 0 {
			t.drain(b.borrowed)
		}
	}
}

// Rows counts the rows.
func (b *Batch) Rows() int { return b.rows }

// Size returns about how many bytes the rows take in memory.
func (b *Batch) Size() int {
	size := 0
	for i := range b.schema {
		c := &b.columns[i]
		size += 8*len(c.nums) + 4*len(c.texts.ids) + len(c.texts.plain)
	}
	return size
}

// Texts yields every distinct value of a text column at least once. The views expire at Reset.
func (b *Batch) Texts(col record.Col) iter.Seq[[]byte] {
	b.drain()
	return plainTexts(b.columns[col].texts.plain)
}

// Encode returns the rows as a row group that shares no memory with the batch, or nil for no rows.
func (b *Batch) Encode() *pb.RowGroup {
	if b.rows == 0 {
		return nil
	}
	b.drain()
	group := &pb.RowGroup{Rows: int64(b.rows), Columns: make([]*pb.ColumnChunk, len(b.schema))}
	var allNull *pb.ColumnChunk // Most columns are; the page is the same for every type.
	for i, def := range b.schema {
		c := &b.columns[i]
		if c.next > 0 {
			group.Columns[i] = b.encoder.encodeColumn(def, c, b.rows)
			continue
		}
		if allNull == nil {
			allNull = b.encoder.encodeColumn(def, c, b.rows)
		}
		group.Columns[i] = allNull
	}
	return group
}

// SchemaOf returns the standard columns followed by the added ones.
func SchemaOf(added []*pb.Column) record.Schema {
	schema := record.Standard()
	for _, c := range added {
		schema = append(schema, record.Column{Name: c.GetName(), Type: record.Type(c.GetType())})
	}
	return schema
}

// AddedColumns undoes SchemaOf.
func AddedColumns(schema record.Schema) []*pb.Column {
	var added []*pb.Column
	for _, c := range schema[record.StandardColumns:] {
		added = append(added, &pb.Column{Name: c.Name, Type: uint32(c.Type)})
	}
	return added
}
