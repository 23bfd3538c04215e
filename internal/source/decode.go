package source

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gangsaw/gangsaw/internal/fault"
)

const (
	// magicSize is enough to tell any codec, and bzip2 from a line that begins with "BZh".
	magicSize = 10
	// maxWindow bounds the memory that a zstd file may ask for, as zstd itself does.
	maxWindow = 128 << 20
	// holeMark leads a file that was truncated under a writer that kept its position.
	holeMark = "\x00\x00\x00\x00"
	utf8Mark = "\xef\xbb\xbf"
)

type codec func(io.Reader) (io.Reader, error)

// codecOf returns nil for a file that is not compressed. A file that ends within a magic number
// that no text begins with is an archive that has only just been begun.
func codecOf(start []byte) codec {
	begins := func(magic string) bool {
		n := min(len(start), len(magic))
		return n > 0 && string(start[:n]) == magic[:n]
	}
	switch {
	case begins("\x1f\x8b"):
		return func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }
	case len(start) > 1 && begins("\x28\xb5\x2f\xfd"), len(start) > 3 && start[0]&0xf0 == 0x50 && string(start[1:4]) == "\x2a\x4d\x18":
		return func(r io.Reader) (io.Reader, error) {
			// With a concurrency of 1 it starts no goroutine, so it needs no Close.
			return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		}
	case begins("\xfd7zXZ\x00"):
		return func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) }
	case len(start) >= magicSize && begins("BZh") && (string(start[4:10]) == "1AY&SY" || string(start[4:10]) == "\x17rE8P\x90"):
		return func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }
	}
	return nil
}

// Encoding returns an encoding's standard name, which is empty for UTF-8.
func Encoding(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	lower := strings.ToLower(name)
	for _, spelling := range []string{lower, strings.ReplaceAll(lower, "-", ""), strings.Replace(lower, "utf", "utf-", 1)} {
		if found, err := htmlindex.Get(spelling); err == nil {
			if found == unicode.UTF8 {
				return "", nil
			}
			return htmlindex.Name(found)
		}
	}
	return "", fault.Usagef("unknown encoding %q; %s", name, fault.Suggest(name, []string{
		"utf-8", "utf-16le", "utf-16be", "latin1", "windows-1250", "windows-1251", "windows-1252", "iso-8859-2",
		"iso-8859-15", "koi8-r", "shift_jis", "euc-jp", "euc-kr", "gbk", "gb18030", "big5",
	}))
}

// needsDecoder reports whether text that starts so is in anything but UTF-8.
func needsDecoder(start []byte, encoding string) bool {
	if bytes.HasPrefix(start, []byte(utf8Mark)) {
		return false
	}
	return encoding != "" || bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
}

// decode turns a file's bytes into its text.
func decode(raw io.Reader, encoding string) (io.Reader, error) {
	r := bufio.NewReaderSize(raw, 64<<10)
	start, err := peek(r, magicSize)
	if decompress := codecOf(start); decompress != nil {
		var inner io.Reader
		if inner, err = decompress(r); err != nil {
			return nil, err
		}
		r = bufio.NewReader(inner) // Large reads pass its buffer by.
		start, err = peek(r, len(holeMark))
	}
	if bytes.HasPrefix(start, []byte(holeMark)) {
		for err == nil && start[0] == 0 {
			start, _ = r.Peek(r.Buffered())
			_, _ = r.Discard(len(start) - len(bytes.TrimLeft(start, "\x00")))
			start, err = r.Peek(1)
		}
	}
	if len(start) == 0 {
		return nil, err
	}
	if !needsDecoder(start, encoding) {
		_, _ = r.Discard(len(start) - len(bytes.TrimPrefix(start, []byte(utf8Mark))))
		return r, nil
	}
	var decoder transform.Transformer = transform.Nop
	if named, err := htmlindex.Get(encoding); err == nil {
		decoder = named.NewDecoder()
	}
	// Kept from seeing the end, the decoder holds back half a character until the rest is written.
	return swapError{transform.NewReader(swapError{r, io.EOF, errPause}, unicode.BOMOverride(decoder)), errPause, io.EOF}, nil
}

// peek returns the first size bytes, but does not keep a pipe's short first line waiting for more.
func peek(r *bufio.Reader, size int) (start []byte, err error) {
	for n := 1; n <= size && err == nil && !bytes.HasSuffix(start, []byte{'\n'}); n++ {
		start, err = r.Peek(n)
	}
	return start, err
}

var errPause = errors.New("no more for now")

type swapError struct {
	reader   io.Reader
	from, to error
}

func (s swapError) Read(p []byte) (int, error) {
	n, err := s.reader.Read(p)
	if errors.Is(err, s.from) {
		err = s.to
	}
	return n, err
}

// refuse says why a file that begins with head is no log, or returns "".
func refuse(head []byte) string {
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return "is a zip archive; unpack it first"
	case len(head) > 263 && string(head[257:262]) == "ustar" && bytes.IndexByte(head[:100], 0) >= 0:
		return "is a tar archive; unpack it first"
	case bytes.HasPrefix(head, []byte("LPKSHHRH")):
		return "is a binary systemd journal; pipe in the output of: journalctl -o json --file FILE"
	}
	const sampleSize = 16 << 10
	sample := head[:min(len(head), sampleSize)]
	if bytes.IndexByte(sample, 0) < 0 && utf8.Valid(sample) {
		return ""
	}
	// A crash leaves a run of NULs in a log, so a run counts as one byte.
	odd, all := 0, 0
	for i, c := range sample {
		if c == 0 && i > 0 && sample[i-1] == 0 {
			continue
		}
		if all++; c < '\a' || c > '\r' && c < ' ' && c != '\x1b' {
			odd++
		}
	}
	if odd > 3 && odd*20 > all {
		return "is binary, not text; leave it out of the sources, or, if it is UTF-16 with no byte order mark, give --encoding utf-16le"
	}
	return ""
}
