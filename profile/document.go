// Package profile reads and edits profiles in Sawmill's .cfg syntax. An edit changes no byte but those it must.
package profile

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/gangsaw/gangsaw/internal/fault"
)

// maxSize bounds a profile. Sawmill's largest, of 12,000 lines, are under 1 MiB.
const maxSize = 16 << 20

// Document is one profile, held in memory.
type Document struct {
	file     string
	text     string // in UTF-8, with the byte order mark if the file has one
	encoding encoding.Encoding
	revision string

	statements []*statement
}

// Parse reads a profile from its bytes. The file gives it its name, and is where Save writes.
func Parse(file string, data []byte) (*Document, error) {
	if len(data) > maxSize {
		return nil, fault.Usagef("%s is larger than %d MiB, the limit for a profile; is it the right file?", file, maxSize>>20)
	}
	d := &Document{file: file, encoding: encoding.Nop, revision: revisionOf(data)}
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		d.encoding = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		d.encoding = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	text, err := d.encoding.NewDecoder().String(string(data))
	if err != nil {
		return nil, fault.Usagef("%s: %w; save it as UTF-8", file, err)
	}
	if err := d.setText(text); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *Document) setText(text string) error {
	if strings.Contains(text, "\x00") {
		return fault.Usagef("%s holds NUL bytes, so it is binary, or UTF-16 with no byte order mark; save it as UTF-8", d.file)
	}
	statements, err := parse(d.file, text)
	if err != nil {
		return err
	}
	for _, s := range statements {
		if d.isOuter(s) {
			s.path = nil
		} else {
			s.path = d.trimName(s.path)
		}
	}
	d.text, d.statements = text, statements
	return nil
}

// isSection reports whether a name is one of the top-level groups of a profile.
func isSection(name string) bool {
	return slices.Contains([]string{"log", "database", "pipeline", "serve", "inputs", "outputs", "query", "reports", "alerts", "statistics"}, name)
}

// isOuter recognises the optional group around a profile. It has the file's name, or had before the file was copied.
func (d *Document) isOuter(s *statement) bool {
	named := strings.Join(s.path, ".") == d.Name()
	holdsSection := slices.ContainsFunc(s.body, func(inner *statement) bool { return isSection(inner.path[0]) })
	if isSection(s.path[0]) {
		return named && holdsSection
	}
	return s.group && named || len(s.path) == 1 && holdsSection
}

// trimName drops the profile's name from the front of a dotted name.
func (d *Document) trimName(path []string) []string {
	if len(path) > 1 && path[0] == d.Name() && !isSection(path[0]) {
		return path[1:]
	}
	return path
}

// Key returns a dotted key as Tree knows it: without the profile's name in front.
func (d *Document) Key(key string) string {
	return strings.Join(d.trimName(strings.SplitN(key, ".", 2)), ".")
}

// File returns the path that the profile was read from.
func (d *Document) File() string { return d.file }

// Name returns the profile's name: that of its file, without the extension.
func (d *Document) Name() string {
	base := filepath.Base(d.file)
	return strings.TrimSuffix(base, filepath.Ext(base))
}

// Revision identifies the file's content as it was last read or saved.
func (d *Document) Revision() string { return d.revision }

func revisionOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Bytes returns the profile, with its edits, in the encoding that it was read in.
func (d *Document) Bytes() ([]byte, error) {
	return d.encoding.NewEncoder().Bytes([]byte(d.text))
}

// Tree returns the profile's nodes, without the outer one. The tree is the caller's to change.
func (d *Document) Tree() *Node {
	root := &Node{Where: d.file}
	root.merge(d.file, d.statements)
	return root
}

// Get returns the node at a dotted key, or an error that suggests the nearest one.
func (d *Document) Get(key string) (*Node, error) {
	path, err := splitKey(key)
	if err != nil {
		return nil, err
	}
	path = d.trimName(path)
	node, missing := deepest(d.Tree(), path)
	switch {
	case len(missing) == 0:
		return node, nil
	case len(node.Children) == 0:
		return nil, fault.Usagef("%s: %s is not set", node.Where, key)
	default:
		return nil, fault.Usagef("%s: %s is not set: there is no %q; %s", node.Where, key, missing[0], fault.Suggest(missing[0], node.names()))
	}
}

// deepest follows path as far as it exists, and returns the rest.
func deepest(node *Node, path []string) (*Node, []string) {
	for len(path) > 0 && node.byName[path[0]] != nil {
		node, path = node.byName[path[0]], path[1:]
	}
	return node, path
}
