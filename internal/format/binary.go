package format

import "bytes"

// binarySample is how much of a head IsBinary looks at, after any NULs that lead it.
const binarySample = 4 << 10

// IsBinary reports whether head, a file's beginning after decompression and decoding, is not text.
//
// It counts control characters, which make up a tenth of random bytes and more of most binary
// files, but which no encoding of text uses. Bytes that are not UTF-8 do not count, so a log in
// Latin-1 or Shift JIS is text. A run of NULs, as a crash or copytruncate leaves, counts once.
func IsBinary(head []byte) bool {
	head = bytes.TrimLeft(head, "\x00")
	controls, seen := 0, 0
	for i := 0; i < len(head) && seen < binarySample; i++ {
		switch c := head[i]; {
		case c == 0 && head[i-1] == 0:
			continue
		case c < ' ' && (c < '\a' || c > '\r') && c != '\x1b': // Bell to return, and colour codes, are text.
			controls++
		}
		seen++
	}
	return controls > 8 && controls*20 > seen
}
