package format

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

const (
	markBlock = 64
	// markWindow is enough to make a call of findMarks nearly free, and little enough that the text
	// is still in the cache when it is parsed.
	markWindow = 8 << 10
	// maxOddBytes ends a window early, in text that is full of them.
	maxOddBytes = 384
)

// marks tell a Scanner and its parser where the bytes that matter are, without a search for each.
// They come from one pass of vector instructions over a window of the text. They are only a short
// cut: lines that no window holds, and all on other processors, give the same without them.
type marks struct {
	found  foundMarks
	window []byte   // whole lines
	odd    []uint16 // the rest of found.odd
	// invalid says that some window was not UTF-8.
	invalid bool

	// line is the present entry, if it is one line of the window without noise; base is its place there.
	line []byte
	base uint
	// plain says that line has no backslash and no control character.
	plain bool
}

// foundMarks is what findMarks fills in. Odd bytes are backslashes and control characters.
type foundMarks struct {
	// stops has a bit for each odd byte and quote, and breaks for each of those and of breakBytes.
	stops, breaks bitmap
	odd           [maxOddBytes + markBlock]uint16
}

const breakBytes = " ,?["

// bitmap has room for a word to be read at its last byte.
type bitmap [markWindow/8 + 8]byte

// next returns the first marked place from at on. There must be one.
func (b *bitmap) next(at uint) uint {
	for {
		if word := binary.LittleEndian.Uint64(b[at%markWindow/8:]) >> (at % 8); word != 0 {
			return at + uint(bits.TrailingZeros64(word))
		}
		at = at&^7 + 64
	}
}

// covers reports whether stop and wordEnd can be asked about text.
func (m *marks) covers(text []byte) bool {
	return m != nil && len(text) == len(m.line) && len(text) > 0 && &text[0] == &m.line[0]
}

// stop returns the place of the line's first quote or odd byte from at on, or else its length.
func (m *marks) stop(at int) int { return int(m.found.stops.next(m.base+uint(at)) - m.base) }

// wordEnd is stop, but for breakBytes too.
func (m *marks) wordEnd(at int) int { return int(m.found.breaks.next(m.base+uint(at)) - m.base) }

// firstLine measures the line that begins rest, which is ever more of the end of one text. The
// length is 0 if no window can hold it.
func (m *marks) firstLine(rest []byte) (length int) {
	start := cap(m.window) - cap(rest)
	if m.line = nil; len(m.window) == 0 || start >= len(m.window) {
		if m.load(rest); len(m.window) == 0 {
			return 0
		}
		start = 0
	}
	plain, noisy := true, false
	for i, place := range m.odd {
		at := int(place)
		switch c := m.window[at]; {
		case at < start:
		case c == '\n':
			if m.odd = m.odd[i+1:]; !noisy {
				m.line, m.base, m.plain = trimLineEnd(m.window[start:at]), uint(start), plain
			}
			return at + 1 - start
		case c != '\r' || m.window[at+1] != '\n':
			plain, noisy = false, noisy || c == 0 || c == escape
		}
	}
	return 0
}

func (m *marks) load(text []byte) {
	m.window = nil
	if len(text) < markBlock || !canMark() {
		return
	}
	count, ascii := findMarks(&m.found, text[:min(len(text), markWindow)&^(markBlock-1)])
	for ; count > 0; count-- {
		if end := m.found.odd[count-1]; text[end] == '\n' {
			m.window, m.odd = text[:end+1], m.found.odd[:count]
			m.invalid = m.invalid || !ascii && !utf8.Valid(m.window)
			return
		}
	}
}

// holds reports whether the window reaches to where rest begins.
func (m *marks) holds(rest []byte) bool {
	return len(m.window) > 0 && cap(m.window)-cap(rest) <= len(m.window)
}
