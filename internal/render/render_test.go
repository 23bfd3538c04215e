package render

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func rendered(t interface{ Fatal(...any) }, options Options, columns []string, rows ...[]any) string {
	var out strings.Builder
	w := NewWriter(&out, columns, options)
	for _, row := range rows {
		if err := w.Row(row...); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		value     any
		json, csv string
	}{
		{nil, `null`, `""`},
		{uint64(math.MaxUint64), `18446744073709551615`, `18446744073709551615`},
		{new(big.Int).Lsh(big.NewInt(1), 70), `1180591620717411303424`, `1180591620717411303424`},
		{json.Number("-0.10"), `-0.10`, `-0.10`},
		{2747282740.0, `2747282740`, `2747282740`},
		{float32(0.1), `0.1`, `0.1`},
		{math.NaN(), `"NaN"`, `NaN`},
		{time.Date(2025, 3, 1, 9, 0, 0, 5000, time.FixedZone("", 3600)), `"2025-03-01T08:00:00.000005Z"`, `2025-03-01T08:00:00.000005Z`},
		{[]byte("a,b"), `"a,b"`, `"a,b"`},
		{json.RawMessage("{\"a\":\n\"\u009b\"}"), `{"a":"\u009b"}`, `"{""a"":""\u009b""}"`},
		{json.RawMessage("{"), `"{"`, `{`},
		{[]any{1, nil, map[string]any{"b": true, "a": "x"}}, `[1,null,{"a":"x","b":true}]`, `"[1,null,{""a"":""x"",""b"":true}]"`},
	} {
		if got := rendered(t, Options{Format: JSON}, []string{"v"}, []any{c.value}); got != `{"v":`+c.json+"}\n" {
			t.Errorf("%#v as JSON: %s", c.value, got)
		}
		if got := rendered(t, Options{Format: CSV}, []string{"v"}, []any{c.value}); got != "v\n"+c.csv+"\n" {
			t.Errorf("%#v as CSV: %s", c.value, got)
		}
	}
}

func TestTableAlignsNumbersAndWideText(t *testing.T) {
	got := rendered(t, Options{}, []string{"path", "n", "note"}, []any{"/日本", 1000, "a\x1b[2J\nb"}, []any{"/", nil, ""})
	want := "path      n  note\n-----  ----  -----------\n/日本  1000  a\\x1b[2J\\nb\n/      NULL\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestRepeatedColumnsKeepTheirValuesInJSON(t *testing.T) {
	got := rendered(t, Options{Format: JSON, OmitNulls: true}, []string{"x", "a", "a"}, []any{nil, 1, 2})
	if got != `{"a":1,"a_1":2}`+"\n" {
		t.Errorf("got %s", got)
	}
}

func TestSpreadsheetRunsNoFormula(t *testing.T) {
	got := rendered(t, Options{Format: CSV, Spreadsheet: true}, []string{"=h", "b", "c", "d"}, []any{"=1+1", " @x", -5, "a-b"})
	if got != "'=h,b,c,d\n'=1+1,' @x,-5,a-b\n" {
		t.Errorf("got %s", got)
	}
}

func TestAnyTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) })).Draw(t, "value")
		as := func(format Format) string { return rendered(t, Options{Format: format}, []string{"v"}, []any{value}) }
		if table := strings.Replace(as(Table), "\n", "", 3); strings.ContainsFunc(table, drivesTerminal) || !utf8.ValidString(table) {
			t.Fatalf("table: %q", table)
		}
		var object struct{ V string }
		if err := json.Unmarshal([]byte(as(JSON)), &object); err != nil || object.V != string([]rune(value)) {
			t.Fatalf("JSON: %q, %v", as(JSON), err)
		}
		rows, err := csv.NewReader(strings.NewReader(as(CSV))).ReadAll()
		if err != nil || len(rows) != 2 || rows[1][0] != strings.ReplaceAll(value, "\r\n", "\n") {
			t.Fatalf("CSV: %q, %v", rows, err)
		}
	})
}

func TestRowsStreamAndAClosedPipeStopsThem(t *testing.T) {
	reader, closed := io.Pipe()
	reader.Close()
	for _, format := range []Format{Table, JSON, CSV} {
		w := NewWriter(closed, []string{"v"}, Options{Format: format})
		var err error
		for i := 0; err == nil && i < 2*measuredRows; i++ {
			err = w.Row(strings.Repeat("x", 100))
		}
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}
