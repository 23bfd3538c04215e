package format

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/gangsaw/gangsaw/internal/record"
)

// Outcome is what became of an entry.
type Outcome uint8

// The outcomes.
const (
	Parsed   Outcome = iota // the row holds its record
	Ignored                 // a header or a blank line
	Rejected                // Reason says why
)

// Entry is one or more lines that belong together.
type Entry struct {
	Line    int    // its first line, counted from 0 at the start of the piece
	Lines   int    // how many it has
	Text    []byte // without noise and the last line end; a view that expires at the next Next
	Outcome Outcome
	Reason  error
}

// Scanner reads the entries of one piece into a row.
type Scanner struct {
	// Entry is the one that Next read last. If Next panics, it is the one that was being parsed,
	// and Next may be called again.
	Entry Entry

	set      *Set
	row      *record.Row
	parser   parser
	grouper  grouper
	lines    *lineGrouper
	splitter splitter
	env      *env
	marks    marks
	invalid  bool // some entry outside the windows of marks was not UTF-8
	cleaned  []byte
	rest     []byte
	line     int
	split    []Entry
	taken    int // how many of split have been read
}

// NewScanner prepares to read text, which begins with an entry and ends with one.
func (s *Set) NewScanner(context Context, text []byte, row *record.Row) (*Scanner, error) {
	f, err := s.Find(context.Format)
	if err != nil {
		return nil, err
	}
	scanner := &Scanner{set: s, row: row, env: s.newEnv(&context, row), rest: text}
	scanner.env.marks = &scanner.marks
	p := f.newParser(scanner.env)
	scanner.parser = p
	scanner.grouper, _ = p.(grouper)
	scanner.lines = asLineGrouper(scanner.grouper)
	if scanner.grouper != nil && scanner.lines == nil && hasNoise(text) { // Only a lineGrouper sees through noise.
		scanner.rest = linesWithoutNoise(text)
		scanner.invalid = !utf8.Valid(text) // Without the noise between them, bad bytes may make a character.
	}
	scanner.splitter, _ = p.(splitter)
	return scanner, nil
}

// Next reads an entry, and reports whether there was one.
func (s *Scanner) Next() bool {
	e := &s.Entry
	if s.taken == len(s.split) {
		if len(s.rest) == 0 {
			return false
		}
		length := s.take()
		switch {
		case length > s.set.maxEntryBytes:
			e.Outcome, e.Reason = Rejected, s.set.TooLong()
			return true
		case isBlank(e.Text):
			e.Outcome, e.Reason = Ignored, nil
			return true
		case s.splitter != nil && e.Lines > 1:
			s.split, s.taken = s.splitter.split(s.split[:0], e.Text), 0
			for i := range s.split {
				s.split[i].Line += e.Line
			}
		}
	}
	if s.taken < len(s.split) {
		*e = s.split[s.taken]
		s.taken++
	}
	s.row.Reset()
	switch e.Reason = s.parser.parse(e.Text); {
	case e.Reason == nil:
		e.Outcome = Parsed
	case errors.Is(e.Reason, errIgnored):
		e.Outcome = Ignored
	default:
		e.Outcome = Rejected
	}
	return true
}

// take moves the next entry from rest to Entry, and returns its length in the piece.
func (s *Scanner) take() int {
	e, rest := &s.Entry, s.rest
	first := s.marks.firstLine(rest)
	if first == 0 {
		first = lineLength(rest)
	}
	length, lines := first, 1
	if s.grouper != nil && (s.lines == nil || !s.lines.endsAbove(rest[first:])) {
		if length, _ = entryLength(s.grouper, rest); length > first {
			lines = CountLines(rest[:length])
		}
	}
	e.Line, e.Lines, e.Text = s.line, lines, s.marks.line
	s.rest, s.line = rest[length:], s.line+lines
	if e.Text == nil || length != first {
		e.Text = trimLineEnd(rest[:length])
		s.invalid = s.invalid || !s.marks.holds(s.rest) && !utf8.Valid(e.Text)
		if length <= s.set.maxEntryBytes {
			e.Text = withoutNoise(&s.cleaned, e.Text)
		}
	}
	return length
}

// SawInvalid reports, once all entries are read, whether the text holds bytes that are not UTF-8.
func (s *Scanner) SawInvalid() bool { return s.invalid || s.marks.invalid }

// TooLong is the reason for rejecting an entry over the limit.
func (s *Set) TooLong() error {
	return fmt.Errorf("%w of %d bytes; raise log.processing.max_entry_size", errTooLong, s.maxEntryBytes)
}

var errTooLong = errors.New("entry is longer than the limit")

// IsTooLong reports whether a reason is TooLong's.
func IsTooLong(reason error) bool { return errors.Is(reason, errTooLong) }

// EntryParser returns a function that reads one entry of a format that needs no context into row.
// A time with no year is dated by written, in microseconds since 1970.
func (s *Set) EntryParser(f *Format, row *record.Row) func(entry []byte, written int64) error {
	context := &Context{Format: f.Name}
	p := f.newParser(s.newEnv(context, row))
	return func(entry []byte, written int64) error {
		context.Written = written / microsPerSecond
		row.Reset()
		if entry = trimLineEnd(entry); isBlank(entry) {
			return nil
		}
		return p.parse(entry)
	}
}

// CountLines counts the lines of text. The last needs no newline.
func CountLines(text []byte) int {
	lines := bytes.Count(text, []byte{'\n'})
	if len(text) > 0 && text[len(text)-1] != '\n' {
		lines++
	}
	return lines
}

// entryLength is grouper.entryLength for any format. A blank line between entries is one itself.
func entryLength(g grouper, text []byte) (length int, whole bool) {
	end := bytes.IndexByte(text, '\n')
	if end < 0 {
		return len(text), false
	}
	if g == nil || isBlank(text[:end]) {
		return end + 1, true
	}
	return g.entryLength(text)
}

func trimLineEnd(text []byte) []byte {
	for len(text) > 0 && (text[len(text)-1] == '\n' || text[len(text)-1] == '\r') {
		text = text[:len(text)-1]
	}
	return text
}

func isBlank(text []byte) bool {
	for _, c := range text {
		if c != ' ' && c != '\t' && c != '\r' && c != 0 {
			return false
		}
	}
	return true
}
