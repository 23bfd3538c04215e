package format

import (
	"bytes"

	"github.com/gangsaw/gangsaw/internal/record"
)

// Framer finds the places where one file may be cut, and the context at each.
type Framer struct {
	context       Context
	maxEntryBytes int
	grouper       grouper
	follower      follower
}

// NewFramer prepares to cut a file from the entry that context stands before.
func (s *Set) NewFramer(context Context) (*Framer, error) {
	f := &Framer{context: context, maxEntryBytes: s.maxEntryBytes}
	p, err := s.newParser(&f.context, record.NewRow(record.Standard()))
	if err != nil {
		return nil, err
	}
	f.grouper, _ = p.(grouper)
	if follower, ok := p.(follower); ok && follower.stateful() {
		f.follower = follower
	}
	return f, nil
}

// Context returns the context after all that has been cut off.
func (f *Framer) Context() Context { return f.context }

// Cut takes text that begins with an entry, and returns the length of its longest run of entries
// that no further byte can change. The next text must begin there. At the end of a file, what Cut
// leaves is the one entry that may be unfinished.
func (f *Framer) Cut(text []byte) int {
	if f.grouper == nil && f.follower == nil {
		return bytes.LastIndexByte(text, '\n') + 1
	}
	cut := 0
	for cut < len(text) {
		length, whole := entryLength(f.grouper, text[cut:])
		if !whole {
			break
		}
		if entry := trimLineEnd(text[cut : cut+length]); f.follower != nil && length <= f.maxEntryBytes && !isBlank(entry) {
			f.follower.follow(entry)
		}
		cut += length
	}
	return cut
}

// Skip passes over an entry that is too long to hold. It takes the text that follows some part of
// the entry, and returns how much of it is the entry's too, and whether the entry ends there. If it
// does not, the next text must begin at that length. MidLine says that text begins inside a line.
// Head is the entry's beginning.
func (f *Framer) Skip(head, text []byte, midLine bool) (length int, ended bool) {
	if midLine {
		if length = bytes.IndexByte(text, '\n') + 1; length == 0 {
			return len(text), false
		}
	}
	if f.grouper == nil {
		return length, true
	}
	// The entry's first line stands in for all that has been passed over.
	first, _, _ := bytes.Cut(head, []byte{'\n'})
	lines := text[length : length+bytes.LastIndexByte(text[length:], '\n')+1]
	joined, whole := f.grouper.entryLength(bytes.Join([][]byte{first, lines}, []byte{'\n'}))
	return length + joined - len(first) - 1, whole
}
