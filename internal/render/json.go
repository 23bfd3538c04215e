package render

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gangsaw/gangsaw/internal/record"
)

type jsonLines struct {
	out       *bufio.Writer
	keys      [][]byte
	omitNulls bool
}

// newJSONLines numbers a repeated column name, since readers of JSON keep only one value a key.
func newJSONLines(out *bufio.Writer, columns []string, omitNulls bool) *jsonLines {
	j := &jsonLines{out: out, omitNulls: omitNulls}
	taken := make(map[string]bool, len(columns))
	for _, column := range columns {
		key := column
		for n := 1; taken[key]; n++ {
			key = fmt.Sprintf("%s_%d", column, n)
		}
		taken[key] = true
		j.keys = append(j.keys, append(AppendJSON(nil, key), ':'))
	}
	return j
}

func (j *jsonLines) row(values []any) {
	line := append(j.out.AvailableBuffer(), '{')
	for i, value := range values {
		if value == nil && j.omitNulls {
			continue
		}
		if len(line) > 1 {
			line = append(line, ',')
		}
		line = AppendJSON(append(line, j.keys[i]...), value)
	}
	_, _ = j.out.Write(append(line, "}\n"...))
}

func (*jsonLines) flush() {}

// AppendJSON appends any value that Writer.Row takes as JSON on one line.
func AppendJSON(dst []byte, value any) []byte {
	switch s, k := describe(value); k {
	case null:
		return append(dst, "null"...)
	case text:
		return record.TextValue([]byte(s)).AppendJSON(dst)
	default:
		return append(dst, s...)
	}
}

func appendArray(dst []byte, values []any) []byte {
	dst = append(dst, '[')
	for i, value := range values {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = AppendJSON(dst, value)
	}
	return append(dst, ']')
}

func appendObject(dst []byte, members map[string]any) []byte {
	dst = append(dst, '{')
	for i, key := range slices.Sorted(maps.Keys(members)) {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = AppendJSON(append(AppendJSON(dst, key), ':'), members[key])
	}
	return append(dst, '}')
}

// describeJSON puts JSON on one line, and escapes the control characters that JSON allows in strings.
func describeJSON(raw []byte) (string, kind) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, raw); err != nil {
		return string(raw), text
	}
	var safe strings.Builder
	for _, r := range compact.String() {
		if drivesTerminal(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String(), literal
}
