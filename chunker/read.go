package chunker

import (
	"bytes"
	"errors"
	"io"

	"github.com/gangsaw/gangsaw/internal/format"
	"github.com/gangsaw/gangsaw/internal/source"
	pb "github.com/gangsaw/gangsaw/proto"
)

// excerptSize is how much of an entry over the limit is kept. It is more than any reject shows, so
// the reject is the same whether or not the whole entry happened to fit in a chunk.
const excerptSize = 64 << 10

// Input is one text to be cut, from the beginning of an entry on.
type Input struct {
	io.Reader
	Framer *format.Framer
	// Passed is given each byte once, in order, as it goes into a piece or is passed over.
	Passed func(text []byte)
	// Cut is given each piece before it is sent, to say where it comes from. The piece has its
	// size and lines, and all its bytes have been Passed. The Framer's context is that after it.
	Cut func(piece *pb.Piece)
}

// Rest is the end of an input: at most one entry, to which later bytes might add. Unless it is
// Oversized, it has not been Passed.
type Rest struct {
	// Text is only the beginning of an entry that is Oversized.
	Text      []byte
	Lines     int64
	Oversized bool
	// Err is what ended the input, if that was not io.EOF.
	Err error
}

// reading is the state of one call of Read.
type reading struct {
	*Chunker
	in  Input
	err error
	// over is the entry that is being passed over, and midLine whether that has stopped inside a line.
	over    *Rest
	midLine bool
}

// Read cuts an input into pieces. Its error is the sink's.
func (c *Chunker) Read(in Input) (Rest, error) {
	r := reading{Chunker: c, in: in}
	for r.err == nil {
		if err := c.FlushFull(); err != nil {
			return Rest{}, err
		}
		r.fill()
		for r.frame() {
		}
		if errors.Is(r.err, source.ErrIdle) {
			if r.err = c.Flush(); r.err != nil {
				return Rest{}, r.err
			}
		}
	}
	rest := Rest{Text: bytes.Clone(r.uncut()), Lines: int64(format.CountLines(r.uncut()))}
	if r.over != nil {
		r.pass(len(r.uncut()))
		rest = r.endOversized()
	}
	if c.text = c.text[:c.cut]; !errors.Is(r.err, io.EOF) {
		rest.Err = r.err
	}
	return rest, nil
}

func (r *reading) uncut() []byte { return r.text[r.cut:] }

// fill at least doubles an entry that does not end, so framing it again and again takes linear time.
func (r *reading) fill() {
	want := max(r.size-len(r.text), min(len(r.uncut()), r.limit), 1)
	if r.over != nil {
		want = max(want, excerptSize)
	}
	r.reserve(want)
	for end := len(r.text) + want; len(r.text) < end && r.err == nil; {
		var n int
		n, r.err = r.in.Read(r.text[len(r.text):end])
		r.text = r.text[:len(r.text)+n]
	}
}

// frame cuts what it can, and reports whether there may be more to cut without reading.
func (r *reading) frame() bool {
	if r.over != nil {
		return r.skip()
	}
	r.piece(r.in.Framer.Cut(r.uncut()))
	text := r.uncut()
	if len(text) <= r.limit {
		return false
	}
	whole := bytes.LastIndexByte(text, '\n') + 1
	if len(text)-whole > r.limit+1 {
		// The last line is too long whichever entry it belongs to, and long enough to tell which.
		var cut int
		withNewline(text, func() { cut = r.in.Framer.Cut(text) })
		if 0 < cut && cut <= whole {
			r.piece(cut)
			return true
		}
	} else if whole <= r.limit {
		return false
	}
	r.over = &Rest{Text: bytes.Clone(text[:excerptSize]), Oversized: true}
	if whole == 0 || len(text)-whole > r.limit+1 {
		whole = len(text)
	}
	r.pass(whole)
	return true
}

// withNewline calls f while the last byte of text is a newline.
func withNewline(text []byte, f func()) {
	last := text[len(text)-1]
	text[len(text)-1] = '\n'
	f()
	text[len(text)-1] = last
}

func (r *reading) piece(size int) {
	if size == 0 {
		return
	}
	text := r.uncut()[:size]
	piece := &pb.Piece{Lines: int64(format.CountLines(text))}
	r.in.Passed(text)
	r.take(piece, size)
	r.in.Cut(piece)
}

func (r *reading) skip() bool {
	length, ended := r.in.Framer.Skip(r.over.Text, r.uncut(), r.midLine)
	r.pass(length)
	if text := r.uncut(); !ended && len(text) > r.limit+1 {
		withNewline(text, func() { length, ended = r.in.Framer.Skip(r.over.Text, text, false) })
		if ended = ended && length == 0; !ended {
			r.pass(len(text))
		}
	}
	if ended {
		entry := r.endOversized()
		piece := &pb.Piece{Lines: entry.Lines, Oversized: true}
		r.Add(piece, entry.Text)
		r.in.Cut(piece)
	}
	return ended
}

// pass drops the next bytes of the oversized entry.
func (r *reading) pass(size int) {
	if size == 0 {
		return
	}
	text := r.uncut()
	r.in.Passed(text[:size])
	r.over.Lines += int64(bytes.Count(text[:size], []byte{'\n'}))
	r.midLine = text[size-1] != '\n'
	r.text = append(r.text[:r.cut], text[size:]...)
}

func (r *reading) endOversized() Rest {
	entry := *r.over
	if r.midLine {
		entry.Lines++
	}
	r.over, r.midLine = nil, false
	return entry
}
