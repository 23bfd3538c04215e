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
	// Rows of this many columns cannot be followed once a terminal wraps them.
	manyColumns = 16
	// nullCell stands for NULL until it is written. No escaped text is the same.
	nullCell = "\x00"
)

type table struct {
	out       *bufio.Writer
	header    []string // nil once it is written
	widths    []int
	numeric   []bool
	held      [][]string
	heldBytes int
	screen    int      // the terminal's width, or 0
	labels    []string // set if each row is written as a list
}

func newTable(out *bufio.Writer, columns []string, screen int) *table {
	t := &table{out: out, screen: screen, widths: make([]int, len(columns)), numeric: make([]bool, len(columns))}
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
		t.numeric[i] = t.numeric[i] || k == number
		if cells[i] = Escape(cell); k == null {
			cells[i] = nullCell
		}
	}
	return cells
}

func (t *table) measure(cells []string) {
	for i, cell := range cells {
		t.widths[i] = max(t.widths[i], width(spelt(cell)))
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
	if t.screen > 0 && len(rule) >= manyColumns && len(t.held) > 0 && len(strings.Join(rule, "  ")) > t.screen {
		t.labels = t.header
	} else {
		t.write(t.header)
		t.write(rule)
	}
	for _, cells := range t.held {
		t.write(cells)
	}
	t.header, t.held = nil, nil
}

// writeList gives each value that is not NULL a line.
func (t *table) writeList(cells []string) {
	widest := 0
	for _, label := range t.labels {
		widest = max(widest, width(label))
	}
	for i, cell := range cells {
		if cell != nullCell {
			_, _ = t.out.WriteString(runewidth.FillRight(t.labels[i], widest) + "  " + cell + "\n")
		}
	}
	_ = t.out.WriteByte('\n')
}

func (t *table) write(cells []string) {
	if t.labels != nil {
		t.writeList(cells)
		return
	}
	line := t.out.AvailableBuffer()
	owed := 0 // Spaces are written only before text, so that no line ends in them.
	for i, cell := range cells {
		cell = spelt(cell)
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

func spelt(cell string) string {
	if cell == nullCell {
		return "NULL"
	}
	return cell
}

func width(cell string) int {
	const longestRune = 4
	return min(runewidth.StringWidth(cell[:min(len(cell), longestRune*maxColumnWidth)]), maxColumnWidth)
}
