package filter

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gangsaw/gangsaw/internal/fault"
	"github.com/gangsaw/gangsaw/internal/record"
)

// compileLookup adds the other columns of the CSV row whose key equals a field.
func compileLookup(s spec) (step, error) {
	rows, err := readTable(s.GetFile())
	if err != nil {
		return step{}, fmt.Errorf("%s: %w", s.option("file", ""), err)
	}
	header, rows := rows[0], rows[1:]
	for i := range header {
		header[i] = record.ColumnName(header[i])
	}
	key := max(0, slices.Index(header, record.ColumnName(s.option("field", ""))))
	if name := s.option("key", ""); name != "" {
		if key = slices.Index(header, record.ColumnName(name)); key < 0 {
			return step{}, fmt.Errorf("%s has no column %q; %s", s.option("file", ""), name, fault.Suggest(name, header))
		}
	}
	var columns record.Schema
	for i, name := range header {
		if i != key {
			columns = append(columns, record.Column{Name: name, Type: commonType(rows, i)})
		}
	}
	byKey := make(map[string][]string, len(rows))
	for _, row := range slices.Backward(rows) { // The first of two rows with one key wins.
		name := row[key]
		byKey[name] = slices.Delete(row, key, key+1)
	}
	return enriching(s.option("field", ""), columns, func(text string) (values []record.Value, _ error) {
		for _, cell := range byKey[text] {
			values = append(values, textOrNull(cell))
		}
		return values, nil
	}), nil
}

// readTable returns a header and rows of its width, without the empty rows and the title that
// spreadsheets leave.
func readTable(file []byte) ([][]string, error) {
	file, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), file)
	if err != nil {
		return nil, fmt.Errorf(`line %d is not UTF-8; save the file as "CSV UTF-8"`, bytes.Count(file, []byte{'\n'})+1)
	}
	if bytes.IndexByte(file, '\n') < 0 { // Excel's "CSV (Macintosh)"
		file = bytes.ReplaceAll(file, []byte{'\r'}, []byte{'\n'})
	}
	reader := csv.NewReader(bytes.NewReader(file))
	head := file[:min(len(file), 4096)]
	reader.Comma = slices.MaxFunc([]rune{',', ';', '\t', '|'}, func(a, b rune) int {
		return bytes.Count(head, []byte{byte(a)}) - bytes.Count(head, []byte{byte(b)})
	})
	reader.FieldsPerRecord, reader.TrimLeadingSpace = -1, reader.Comma != '\t'
	all, err := reader.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%w; save it as CSV", err)
	}
	var rows [][]string
	for _, row := range all {
		filled, width := 0, 0
		for i := range row {
			if row[i] = strings.TrimSpace(row[i]); row[i] != "" {
				filled, width = filled+1, i+1
			}
		}
		switch {
		case filled < 2:
		case rows == nil:
			rows = append(rows, row[:width])
		case width > len(rows[0]):
			return nil, fmt.Errorf("the row that begins %q has %d values, and the header only %d; quote a value that holds %q",
				row[0], width, len(rows[0]), reader.Comma)
		default:
			rows = append(rows, append(row[:width], make([]string, len(rows[0])-width)...))
		}
	}
	if len(rows) < 2 {
		return nil, errors.New("it needs a header and at least one row, each with a key and a value")
	}
	return rows, nil
}

// commonType returns the type that every cell of a column fits.
func commonType(rows [][]string, column int) record.Type {
	common := record.Null
	for _, row := range rows {
		switch t := record.Guess([]byte(row[column])).Type; {
		case row[column] == "", t == common, t == record.Int && common == record.Float:
		case common == record.Null, t == record.Float && common == record.Int:
			common = t
		default:
			return record.Text
		}
	}
	return max(common, record.Text)
}
