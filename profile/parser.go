package profile

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gangsaw/gangsaw/internal/fault"
)

// maxDepth bounds nesting, by braces and dots together. Sawmill's own profiles reach about 15 levels.
const maxDepth = 100

const byteOrderMark = '\uFEFF'

// statement is one "name = value" or "name = { ... }" as it is written, with its place in the text.
type statement struct {
	path  []string
	value string
	group bool
	body  []*statement

	line                   int
	start, valueStart, end int
}

type parser struct {
	file, text string
	at         int
	// line is the line of the offset counted, which only moves forward.
	line, counted int
	// runOn is the statement just read, if its quotes held a line break: the likely cause of an error after it.
	runOn *statement
}

func parse(file, text string) ([]*statement, error) {
	p := &parser{file: file, text: text, line: 1}
	statements, err := p.statements(0)
	if err == nil && p.at < len(text) {
		err = p.errorf(p.here(), `this "}" closes no group; remove it, or add the missing "NAME = {" above`)
	}
	return statements, err
}

func (p *parser) here() int {
	p.line += strings.Count(p.text[p.counted:p.at], "\n")
	p.counted = p.at
	return p.line
}

func (p *parser) errorf(line int, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if s := p.runOn; s != nil {
		return fault.Usagef("%s:%d: the quoted value of %s runs on to line %d; is its closing quote missing? (line %d: %s)",
			p.file, s.line, s.name(), s.line+strings.Count(p.text[s.start:s.end], "\n"), line, message)
	}
	return fault.Usagef("%s:%d: %s", p.file, line, message)
}

func (s *statement) name() string { return fmt.Sprintf("%.60q", strings.Join(s.path, ".")) }

func (p *parser) rest() string { return p.text[p.at:] }

func (p *parser) sees(prefix string) bool { return strings.HasPrefix(p.rest(), prefix) }

// statements reads up to a closing brace or the end of the text.
func (p *parser) statements(depth int) ([]*statement, error) {
	var all []*statement
	for {
		if err := p.skipBlanks(); err != nil {
			return nil, err
		}
		if p.rest() == "" || p.sees("}") {
			return all, nil
		}
		s, err := p.statement(depth)
		if err != nil {
			return nil, err
		}
		all = append(all, s)
	}
}

func (p *parser) statement(depth int) (*statement, error) {
	s := &statement{line: p.here(), start: p.at}
	if err := p.name(s); err != nil {
		return nil, err
	}
	if depth += len(s.path); depth > maxDepth {
		return nil, p.errorf(s.line, `nodes nest more than %d deep; is a "}" missing?`, maxDepth)
	}
	if err := p.skipBlanks(); err != nil {
		return nil, err
	}
	if !p.sees("=") {
		return nil, p.errorf(s.line, `expected "=" after %s; write NAME = VALUE with no commas between, and quote a value that holds spaces`, s.name())
	}
	p.at, p.runOn = p.at+1, nil
	if err := p.skipBlanks(); err != nil {
		return nil, err
	}
	s.valueStart = p.at
	var err error
	if s.group = p.sees("{") && !p.sees("{="); s.group {
		err = p.group(s, depth)
	} else {
		err = p.value(s)
	}
	s.end = p.at
	return s, err
}

func (p *parser) name(s *statement) error {
	if p.sees(`"`) || p.sees("'") {
		name, err := p.quoted()
		s.path = []string{name}
		return err
	}
	length := strings.IndexFunc(p.rest(), endsName)
	if length < 0 {
		length = len(p.rest())
	}
	if length == 0 {
		return p.errorf(s.line, "expected a name, found %.1q; write NAME = VALUE or NAME = { ... }", p.rest())
	}
	s.path = strings.SplitN(p.rest()[:length], ".", maxDepth+1)
	p.at += length
	if slices.Contains(s.path, "") {
		return p.errorf(s.line, "the name %s has an empty part; join names with single dots", s.name())
	}
	return nil
}

func (p *parser) group(s *statement, depth int) (err error) {
	p.at++
	if s.body, err = p.statements(depth); err != nil {
		return err
	}
	if !p.sees("}") {
		return p.errorf(s.line, `the group %s is never closed; add the missing "}"`, s.name())
	}
	p.at, p.runOn = p.at+1, nil
	return nil
}

func (p *parser) value(s *statement) (err error) {
	switch {
	case p.sees(`"`), p.sees("'"), p.sees("`"):
		s.value, err = p.quoted()
		if p.text[s.valueStart] != '`' && p.here() > s.line {
			p.runOn = s
		}
		return err
	case p.sees("“"), p.sees("‘"), p.sees("„"):
		return p.errorf(s.line, `the value of %s is in a word processor's curly quotes; use straight ones (")`, s.name())
	}
	if s.value, err = p.bare(); err != nil {
		return err
	}
	isNextName := p.here() > s.line && strings.HasPrefix(strings.TrimLeft(p.rest(), " \t"), "=")
	if s.value == "" || isNextName {
		return p.errorf(s.line, `%s has no value; write "" to leave it unset`, s.name())
	}
	return nil
}

// bare reads an unquoted value. Braces that it opens, as in a glob or {= an expression =}, are part of it.
func (p *parser) bare() (string, error) {
	start, open := p.at, 0
	for p.rest() != "" && !p.sees("{#") {
		r, size := utf8.DecodeRuneInString(p.rest())
		switch {
		case p.sees("{="):
			length := strings.Index(p.rest(), "=}")
			if length < 0 {
				return "", p.errorf(p.here(), `this "{=" is never closed; add "=}"`)
			}
			size = length + len("=}")
		case isBlank(r), r == '#', r == '}' && open == 0:
			return p.text[start:p.at], nil
		case r == '{':
			open++
		case r == '}':
			open--
		}
		p.at += size
	}
	return p.text[start:p.at], nil
}

// quoted reads a string. Backticks know no escapes. Elsewhere an unknown escape stays as it is written,
// so that "\d+" is the regular expression that it looks like.
func (p *parser) quoted() (string, error) {
	mark := p.text[p.at]
	var value strings.Builder
	for i := p.at + 1; i < len(p.text); i++ {
		c, rest := p.text[i], p.text[i+1:]
		switch {
		case c == mark:
			p.at = i + 1
			return value.String(), nil
		case c == '\r' && strings.HasPrefix(rest, "\n"):
			continue
		case c != '\\' || mark == '`' || rest == "":
		case rest[0] == 'n':
			c, i = '\n', i+1
		case rest[0] == '\\' || rest[0] == '"' || rest[0] == '\'':
			c, i = rest[0], i+1
		}
		value.WriteByte(c)
	}
	return "", p.errorf(p.here(), "the quote (%c) that opens here is never closed", mark)
}

func (p *parser) skipBlanks() error {
	for {
		p.at = len(p.text) - len(strings.TrimLeftFunc(p.rest(), isBlank))
		switch {
		case p.sees("{#"):
			length := strings.Index(p.rest()[len("{#"):], "#}")
			if length < 0 {
				return p.errorf(p.here(), `this "{#" comment is never closed; add "#}", or a space after "{" if a group begins here`)
			}
			p.at += length + len("{##}")
		case p.sees("#"):
			length := strings.IndexAny(p.rest(), "\r\n")
			if length < 0 {
				length = len(p.rest())
			}
			p.at += length
		default:
			return nil
		}
	}
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == byteOrderMark }

func endsName(r rune) bool { return isBlank(r) || strings.ContainsRune("={}#\"'`", r) }
