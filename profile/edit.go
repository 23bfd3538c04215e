package profile

import (
	"slices"
	"strings"
	"unicode"

	"github.com/gangsaw/gangsaw/internal/fault"
)

// Set gives a dotted key a value, in memory, and creates the groups above it. After an error nothing has changed.
func (d *Document) Set(key, value string) error {
	path, err := splitKey(key)
	if err != nil {
		return err
	}
	path = d.trimName(path)
	root := d.Tree()
	var text string
	switch node, missing := deepest(root, path); {
	case len(missing) > 0 && node.Value != "":
		return fault.Usagef("%s: cannot set %s: %q is a value, not a group", node.Where, key, node.Name)
	case len(missing) > 0:
		text = d.withNew(root, path, value)
	case len(node.Children) > 0:
		return fault.Usagef("%s: %s is a group; set a key inside it, such as %s.%s", node.Where, key, key, node.Children[0].Name)
	case node.Value == value:
		return nil
	default:
		s := node.written
		text = d.text[:s.valueStart] + quoteLike(d.text[s.valueStart], value) + d.comments(s) + d.text[s.end:]
	}
	edited := *d
	if err := edited.setText(text); err != nil {
		return err
	}
	if node, missing := deepest(edited.Tree(), path); len(missing) > 0 || node.Value != value {
		return fault.Usagef("%s: cannot set %s, since another line would override it; edit the file by hand", d.file, key)
	}
	*d = edited
	return nil
}

// comments returns what an empty group holds, which outlives it when a value takes its place.
func (d *Document) comments(s *statement) string {
	if !s.group || len(s.body) > 0 {
		return ""
	}
	if inside := d.text[s.valueStart+1 : s.end-1]; strings.TrimSpace(inside) != "" {
		return inside
	}
	return ""
}

// quoteLike writes a value in the manner of the one that it replaces, where that needs no escapes.
func quoteLike(first byte, value string) string {
	switch first {
	case '"', '{':
	case '\'', '`':
		if !strings.ContainsAny(value, string(first)+"\\\r\n") {
			return string(first) + value + string(first)
		}
	default:
		needsQuotes := func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./", r)
		}
		if value != "" && !strings.ContainsFunc(value, needsQuotes) {
			return value
		}
	}
	return Quote(value)
}

// withNew returns the text with a new key at the end of the innermost group that is written out for it.
func (d *Document) withNew(root *Node, path []string, value string) string {
	home, depth := root.written, 0
	for node, i := root.byName[path[0]], 1; node != nil; node, i = node.byName[path[i]], i+1 {
		if node.written != nil {
			home, depth = node.written, i
		}
	}
	rest := path[depth:]
	// Groups that exist only in dotted names are not spelled out now.
	_, missing := deepest(root, path)
	if len(missing) < len(rest) {
		rest = []string{strings.Join(rest, ".")}
	}
	inline := strings.Join(rest, ".") + " = " + Quote(value)
	switch {
	case home == nil && (strings.TrimFunc(d.text, isBlank) == "" || strings.HasSuffix(d.text, "\n")):
		return d.text + d.lines(rest, value, "", "  ")
	case home == nil:
		return d.text + d.newline() + d.lines(rest, value, "", "  ")
	case !home.group && len(within(d.statements, path[:depth])) > 1:
		// This "" clears what earlier lines set, and must go on doing so.
		return d.text[:home.end] + " " + d.text[home.start:home.valueStart] + "{ " + inline + " }" + d.text[home.end:]
	case len(home.body) == 0 && d.comments(home) == "":
		indent, startsLine := d.indentAt(home.start)
		group := "{ " + inline + " }"
		if startsLine {
			group = "{" + d.newline() + d.lines(rest, value, indent+"  ", "  ") + indent + "}"
		}
		if !home.group || !strings.Contains(d.text[home.valueStart:home.end], "\n") {
			return d.text[:home.valueStart] + group + d.text[home.end:]
		}
	}
	closing := home.end - 1
	outer, startsLine := d.indentAt(closing)
	if !startsLine {
		if !strings.HasSuffix(d.text[:closing], " ") {
			inline = " " + inline
		}
		return d.text[:closing] + inline + " " + d.text[closing:]
	}
	step := "  "
	if len(home.body) > 0 {
		if inner, ok := d.indentAt(home.body[0].start); ok && strings.HasPrefix(inner, outer) {
			step = inner[len(outer):]
		}
	}
	at := closing - len(outer)
	return d.text[:at] + d.lines(rest, value, outer+step, step) + d.text[at:]
}

func (d *Document) lines(path []string, value, indent, step string) string {
	if len(path) == 1 {
		return indent + path[0] + " = " + Quote(value) + d.newline()
	}
	return indent + path[0] + " = {" + d.newline() + d.lines(path[1:], value, indent+step, step) + indent + "}" + d.newline()
}

// indentAt returns the blanks before an offset, and whether they are all that its line holds before it.
func (d *Document) indentAt(offset int) (string, bool) {
	before := strings.TrimRight(d.text[:offset], " \t")
	return d.text[len(before):offset], before == "" || before == string(byteOrderMark) || strings.HasSuffix(before, "\n")
}

func (d *Document) newline() string {
	if first, _, _ := strings.Cut(d.text, "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// Delete removes a node and all under it, in memory. A node that is not there is no error.
func (d *Document) Delete(key string) error {
	path, err := splitKey(key)
	if err != nil {
		return err
	}
	var text strings.Builder
	kept := 0
	for _, s := range within(d.statements, d.trimName(path)) {
		start, end := d.extent(s)
		text.WriteString(d.text[kept:max(kept, start)])
		kept = end
	}
	return d.setText(text.String() + d.text[kept:])
}

// within returns, in order, the statements that name path or something under it.
func within(statements []*statement, path []string) []*statement {
	var found []*statement
	for _, s := range statements {
		shared := min(len(s.path), len(path))
		switch {
		case !slices.Equal(s.path[:shared], path[:shared]):
		case shared == len(path):
			found = append(found, s)
		default:
			found = append(found, within(s.body, path[shared:])...)
		}
	}
	return found
}

// extent is what goes with a deleted statement: lines that it has to itself go whole, with the comment at their end.
func (d *Document) extent(s *statement) (start, end int) {
	after := strings.TrimLeft(d.text[s.end:], " \t")
	end = len(d.text) - len(after)
	indent, startsLine := d.indentAt(s.start)
	if !startsLine {
		if indent == "" {
			return s.start, s.end
		}
		return s.start, end
	}
	tail, _, broken := strings.Cut(after, "\n")
	if line := strings.TrimSuffix(tail, "\r"); line != "" && (line[0] != '#' || strings.Contains(line, "\r")) {
		return s.start, end
	}
	if end += len(tail); broken {
		end++
	}
	return s.start - len(indent), end
}
