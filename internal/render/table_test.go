package render

import (
	"bufio"
	"slices"
	"strings"
	"testing"
)

func TestRowsTooWideForATerminalBecomeLists(t *testing.T) {
	columns := append([]string{"a", "long"}, slices.Repeat([]string{"empty"}, manyColumns)...)
	for screen, asList := range map[int]bool{0: false, 80: true, 500: false} {
		var text strings.Builder
		out := bufio.NewWriter(&text)
		rows := newTable(out, columns, screen)
		rows.row(append([]any{1, "NULL"}, make([]any, manyColumns)...))
		rows.flush()
		if err := out.Flush(); err != nil || (text.String() == "a      1\nlong   NULL\n\n") != asList {
			t.Errorf("%d wide:\n%s", screen, &text)
		}
	}
}
