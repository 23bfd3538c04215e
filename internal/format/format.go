// Package format knows the log formats: how to recognize each, where its entries end, and how
// their fields map onto the columns.
//
// The coordinator calls Set.Open once a file and cuts it with a Framer. A parse server reads each
// piece with a Scanner. Both walk entries with the same code, and all that one entry tells about
// later ones is in the Context, so no result depends on where a file was cut.
package format

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gangsaw/gangsaw/internal/fault"
	"github.com/gangsaw/gangsaw/internal/record"
)

// Format is one way of writing a log.
type Format struct {
	Name    string
	Aliases []string
	Summary string

	// fallback marks a format so general that detection takes it only if no earlier one comes near.
	fallback bool
	// marker, if set, is text that a file's head must hold to be taken for this format.
	marker string
	// lead, if set, begins its entries and no other format's. A head that begins so is tried as this
	// one first, which spares each of many small files the trials of all the others.
	lead string
	// needsHeader says that a file is taken for this format only if open finds its header.
	needsHeader bool
	// open, if set, works out from the whole file what holds before its first line.
	open func(head []byte, file File, env *env)
	// newParser makes a parser for one piece, or one file's framing.
	newParser func(env *env) parser
}

// env is what a parser works with.
type env struct {
	// context starts as that of the parser's first entry. The parser keeps it current.
	context *Context
	zone    *time.Location
	row     *record.Row
	clock   *clock // set by newClock
	marks   *marks // nil but in a Scanner

	maxEntryBytes int
	layout        timeLayout // the user's, for a format that fixes none
}

// A parser reads the entries of one format. It may also be a grouper, a follower or a splitter.
type parser interface {
	// parse fills env.row, which is empty, from an entry that is not blank and has lost its last
	// line end. It returns errIgnored for a header, and any other error as the reason for a reject.
	// It must not write to entry: the same bytes may be on their way to another server.
	parse(entry []byte) error
}

// A grouper is the parser of a format whose entries may span lines.
type grouper interface {
	// entryLength returns the length, with its line end, of the entry that begins text, whose first
	// line is not blank. The last line of text may be unfinished. Whole is false if further bytes
	// could still change the answer; length is then the answer if none come.
	entryLength(text []byte) (length int, whole bool)
}

// A lenient parser accepts entries of other formats too. Detection chooses it only if at least half
// of those that it accepts are typical.
type lenient interface {
	// typical judges the entry that was parsed last.
	typical() bool
}

// A follower is the parser of a format in which an entry can change the context, other than
// through the clock.
type follower interface {
	// stateful reports whether any entry can, for this file and zone. If none can, a Framer need
	// not look at single entries.
	stateful() bool
	// follow changes the context just as parse would, at less cost.
	follow(entry []byte)
}

// A splitter is the parser of a format in which the lines of several records may interleave, so
// that what its grouper calls one entry holds them all.
type splitter interface {
	// split appends the group's entries, by first line, with Line counted from the group's start.
	// Their Lines add up to the group's, and their Text is what parse is given.
	split(dst []Entry, group []byte) []Entry
}

var errIgnored = errors.New("a header")

// Set is the formats that one run can read.
type Set struct {
	formats       []*Format
	zone          *time.Location
	maxEntryBytes int
	layout        timeLayout
	// rows serve those who parse only to learn about a file. A new one costs more than a tiny file's lines.
	rows sync.Pool
}

// borrowRow returns a row of the standard columns, to be put back in s.rows.
func (s *Set) borrowRow() *record.Row {
	row, ok := s.rows.Get().(*record.Row)
	if !ok {
		return record.NewRow(record.Standard())
	}
	row.Reset()
	return row
}

// Formats lists the set's formats.
func (s *Set) Formats() []*Format { return s.formats }

// Find returns the format with that name or alias.
func (s *Set) Find(name string) (*Format, error) {
	for _, f := range s.formats {
		if f.Name == name || slices.Contains(f.Aliases, name) {
			return f, nil
		}
	}
	names := make([]string, len(s.formats))
	for i, f := range s.formats {
		names[i] = f.Name
	}
	return nil, fault.Usagef("unknown format %q (with none named, it is detected); %s", name, fault.Suggest(name, names))
}

func (s *Set) newParser(context *Context, row *record.Row) (parser, *env, error) {
	f, err := s.Find(context.Format)
	if err != nil {
		return nil, nil, err
	}
	env := s.newEnv(context, row)
	return f.newParser(env), env, nil
}

func (s *Set) newEnv(context *Context, row *record.Row) *env {
	return &env{context: context, zone: s.zone, row: row, maxEntryBytes: s.maxEntryBytes, layout: s.layout}
}
