package main

import (
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/gangsaw/gangsaw/internal/record"
	"github.com/gangsaw/gangsaw/internal/render"
)

// tableSample is how many records choose a table's columns.
const tableSample = 1000

// tabularRecords prints records under one header. CSV has all columns known at the first record,
// and a table those that the first records fill. Any other value goes into extra.
type tabularRecords struct {
	out    io.Writer
	format render.Format

	schema  record.Schema
	held    []map[record.Col]any
	columns []record.Col
	rows    *render.Writer
}

func (t *tabularRecords) Record(row *record.Row) error {
	t.schema = row.Schema()
	values := map[record.Col]any{}
	for col := range row.Columns() {
		if !t.schema[col].Hidden() {
			values[col] = cell(row.Get(col))
		}
	}
	if t.held = append(t.held, values); t.rows == nil && len(t.held) < tableSample {
		return nil
	}
	return t.writeHeld()
}

func cell(v record.Value) any {
	switch v.Type {
	case record.Int:
		return v.Num
	case record.Float:
		return v.Float()
	case record.Bool:
		return v.Num != 0
	case record.Time:
		return time.UnixMicro(v.Num).UTC()
	case record.JSON:
		return json.RawMessage(slices.Clone(v.Text))
	default:
		return string(v.Text)
	}
}

func (t *tabularRecords) chooseColumns() {
	var names []string
	for i, column := range t.schema {
		col := record.Col(i)
		filled := slices.ContainsFunc(t.held, func(values map[record.Col]any) bool { return values[col] != nil })
		if !column.Hidden() && (filled || col == record.Extra || t.format == render.CSV) {
			t.columns, names = append(t.columns, col), append(names, column.Name)
		}
	}
	t.rows = render.NewWriter(t.out, names, render.Options{Format: t.format})
}

func (t *tabularRecords) writeHeld() error {
	if t.rows == nil {
		t.chooseColumns()
	}
	cells := make([]any, len(t.columns))
	for _, values := range t.held {
		for i, col := range t.columns {
			cells[i] = values[col]
			delete(values, col)
		}
		if len(values) > 0 {
			extra := &cells[slices.Index(t.columns, record.Extra)]
			*extra = t.withOthers(*extra, values)
		}
		if err := t.rows.Row(cells...); err != nil {
			return err
		}
	}
	t.held = t.held[:0]
	return nil
}

func (t *tabularRecords) withOthers(extra any, values map[record.Col]any) json.RawMessage {
	named := map[string]any{}
	for col, value := range values {
		named[t.schema[col].Name] = value
	}
	object := render.AppendJSON(nil, named)
	if own, _ := extra.(json.RawMessage); len(own) > len("{}") {
		object = append(append(object[:len(object)-1], ','), own[1:]...)
	}
	return object
}

func (t *tabularRecords) Flush() error {
	if t.schema == nil {
		return nil
	}
	if err := t.writeHeld(); err != nil {
		return err
	}
	return t.rows.Flush()
}
