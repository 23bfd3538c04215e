package chunker_test

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/gangsaw/gangsaw/chunker"
	pb "github.com/gangsaw/gangsaw/proto"
)

// lines frames a log in which each line is an entry.
type lines struct{}

func (lines) Cut(text []byte) int { return bytes.LastIndexByte(text, '\n') + 1 }

func (lines) Skip(_, text []byte, midLine bool) (length int, ended bool) {
	if !midLine {
		return 0, true
	}
	if end := bytes.IndexByte(text, '\n'); end >= 0 {
		return end + 1, true
	}
	return len(text), false
}

func ExampleChunker_Read() {
	c := chunker.New(1<<20, 1<<20, func(chunk *pb.Chunk, release func()) error {
		defer release()
		fmt.Printf("chunk %q\n", chunk.GetText())
		return nil
	})
	rest, err := c.Read(chunker.Input{
		Reader: strings.NewReader("one\ntwo\nthr"),
		Framer: lines{},
		Passed: func([]byte) {},
		Cut:    func(piece *pb.Piece) { fmt.Println("piece of", piece.GetLines(), "lines") },
	})
	if err == nil {
		err = c.Flush()
	}
	fmt.Printf("rest %q %v\n", rest.Text, err)
	// Output:
	// piece of 2 lines
	// chunk "one\ntwo\n"
	// rest "thr" <nil>
}
