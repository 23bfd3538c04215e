package render

import (
	"bufio"
	"encoding/csv"
	"strings"
)

type csvRows struct {
	raw                   *bufio.Writer
	out                   *csv.Writer
	cells                 []string
	spreadsheet, terminal bool
}

func newCSV(out *bufio.Writer, columns []string, spreadsheet, terminal bool) *csvRows {
	c := &csvRows{raw: out, out: csv.NewWriter(out), spreadsheet: spreadsheet, terminal: terminal}
	c.row(asValues(columns))
	return c
}

func (c *csvRows) row(values []any) {
	c.cells = c.cells[:0]
	for _, value := range values {
		cell, k := describe(value)
		if c.spreadsheet && k == text && startsFormula(cell) {
			cell = "'" + cell
		}
		if c.terminal {
			cell = Escape(cell)
		}
		c.cells = append(c.cells, cell)
	}
	if len(c.cells) == 1 && c.cells[0] == "" {
		_, _ = c.raw.WriteString(`""`) // Readers skip an empty line, and would lose the row.
	}
	_ = c.out.Write(c.cells) // The csv.Writer adopts raw as its buffer, so the two stay in order.
}

func (*csvRows) flush() {}

func startsFormula(cell string) bool {
	cell = strings.TrimLeft(cell, " ")
	return cell != "" && strings.IndexByte("=+-@\t\r\n", cell[0]) >= 0
}

func asValues(columns []string) []any {
	values := make([]any, len(columns))
	for i, column := range columns {
		values[i] = column
	}
	return values
}
