package format

import (
	"bytes"
	"io"
	"time"

	"github.com/gangsaw/gangsaw/internal/record"
)

// HeadSize is how much of a file's beginning decides its format and its columns.
const HeadSize = 1 << 20

// detectSize is how much of the head each format is tried on.
const detectSize = 32 << 10

// File is what is known of a file beside its head.
type File struct {
	// Written is its modification time; for a pipe or a live input, the present.
	Written time.Time
	// Reopen reads its text again from the first byte. It is nil for a pipe or a live input.
	Reopen func() (io.ReadCloser, error)
}

// Open returns the context before a file's first line. Head is its first HeadSize bytes, or all
// of it. With no name, the format is detected.
func (s *Set) Open(name string, head []byte, file File) (Context, error) {
	if name == "" {
		return s.surveyTimes(s.open(s.detect(head, File{Written: file.Written}), head, file), head, file), nil
	}
	f, err := s.Find(name)
	if err != nil {
		return Context{}, err
	}
	return s.surveyTimes(s.open(f, head, file), head, file), nil
}

// Resume returns the context in which to read on in a file that has been written to since.
func (s *Set) Resume(context Context, file File) Context { return s.resumeTimes(context, file) }

func (s *Set) open(f *Format, head []byte, file File) Context {
	context := Context{Format: f.Name}
	if f.open != nil {
		f.open(head, file, &env{context: &context, zone: s.zone, row: record.NewRow(record.Standard())})
	}
	return context
}

// detect returns the format that reads most of the first entries, or lines if none reads half.
func (s *Set) detect(head []byte, file File) *Format {
	if end := bytes.IndexByte(head[min(len(head), detectSize):], '\n'); end >= 0 {
		head = head[:detectSize+end+1]
	}
	row := record.NewRow(record.Standard())
	best, bestShare := s.formats[len(s.formats)-1], 0.5
	for _, f := range s.formats[:len(s.formats)-1] {
		if f.fallback && bestShare > 0.5 {
			break
		}
		scanner, err := s.NewScanner(s.open(f, head, file), head, row)
		if err != nil {
			continue
		}
		var outcomes [3]float64
		var odd float64
		lenient, _ := scanner.parser.(lenient)
		for scanner.Next() {
			outcomes[scanner.Entry.Outcome]++
			if lenient != nil && scanner.Entry.Outcome == Parsed && !lenient.typical() {
				odd++
			}
		}
		if 2*odd > outcomes[Parsed] {
			continue
		}
		if share := outcomes[Parsed] / (outcomes[Parsed] + outcomes[Rejected]); share > bestShare {
			best, bestShare = f, share
		}
	}
	return best
}
