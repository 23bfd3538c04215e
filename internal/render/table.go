package render

import (
	"bufio"
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	// Column widths are measured on the head of a result, so that one of any size streams.
	measuredRows  = 1000
	measuredBytes = 4 << 20
	// maxColumnWidth keeps one long value from padding every row. The value itself is never cut.
	maxColumnWidth = 80
)

type table struct {
	out       *bufio.Writer
	header    []string // nil once it is written
	widths    []int
	numeric   []bool
	held      [][]string
	heldBytes int
}

func newTable(out *bufio.Writer, columns []string) *table {
	t := &table{out: out, widths: make([]int, len(columns)), numeric: make([]bool, len(columns))}
	t.header = t.cells(asValues(columns))
	t.measure(t.header)
	return t
}

func (t *table) row(values []any) {
	cells := t.cells(values)
	if t.header == nil {
		t.write(cells)
		return
	}
	t.measure(cells)
	if t.held = append(t.held, cells); len(t.held) >= measuredRows || t.heldBytes >= measuredBytes {
		t.flush()
	}
}

func (t *table) cells(values []any) []string {
	cells := make([]string, len(values))
	for i, value := range values {
		cell, k := describe(value)
		if k == null {
			cell = "NULL"
		}
		t.numeric[i] = t.numeric[i] || k == number
		cells[i] = Escape(cell)
	}
	return cells
}

func (t *table) measure(cells []string) {
	for i, cell := range cells {
		t.widths[i] = max(t.widths[i], width(cell))
		t.heldBytes += len(cell)
	}
}

func (t *table) flush() {
	if t.header == nil {
		return
	}
	rule := make([]string, len(t.widths))
	for i, w := range t.widths {
		rule[i] = strings.Repeat("-", w)
	}
	t.write(t.header)
	t.write(rule)
	for _, cells := range t.held {
		t.write(cells)
	}
	t.header, t.held = nil, nil
}

func (t *table) write(cells []string) {
	line := t.out.AvailableBuffer()
	owed := 0 // Spaces are written only before text, so that no line ends in them.
	for i, cell := range cells {
		padding := max(0, t.widths[i]-width(cell))
		if t.numeric[i] {
			owed, padding = owed+padding, 0
		}
		if cell != "" {
			line = append(append(line, strings.Repeat(" ", owed)...), cell...)
			owed = 0
		}
		owed += padding + 2
	}
	_, _ = t.out.Write(append(line, '\n'))
}

func width(cell string) int {
	const longestRune = 4
	return min(runewidth.StringWidth(cell[:min(len(cell), longestRune*maxColumnWidth)]), maxColumnWidth)
}
