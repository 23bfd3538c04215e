package format

import "bytes"

// Noise is what gets into a log without being part of it: the NULs that a crash or a truncation
// leaves, colour codes, and the CR of a line end. No parser sees it.

const escape = 0x1b

func hasNoise(text []byte) bool {
	return bytes.IndexByte(text, escape) >= 0 || bytes.IndexByte(text, 0) >= 0
}

// withoutNoise returns an entry as its parser gets it: itself, or a copy in *room.
func withoutNoise(room *[]byte, entry []byte) []byte {
	if !hasNoise(entry) && !bytes.Contains(entry, []byte("\r\n")) {
		return entry
	}
	*room = appendWithoutNoise((*room)[:0], entry)
	return trimLineEnd(*room)
}

// linesWithoutNoise returns text, or a copy without noise that has the same number of lines.
func linesWithoutNoise(text []byte) []byte {
	if !hasNoise(text) {
		return text
	}
	cleaned := appendWithoutNoise(make([]byte, 0, len(text)), text)
	if CountLines(cleaned) < CountLines(text) { // The last line was nothing but noise.
		cleaned = append(cleaned, ' ')
	}
	return cleaned
}

// headWithoutNoise returns a file's head, or if it is noisy its whole lines, cleaned.
func headWithoutNoise(head []byte) []byte {
	if !hasNoise(head) {
		return head
	}
	if whole := bytes.LastIndexByte(head, '\n') + 1; len(head) >= HeadSize && whole > 0 {
		head = head[:whole]
	}
	return linesWithoutNoise(head)
}

func appendWithoutNoise(dst, text []byte) []byte {
	start := len(dst)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == 0:
		case c == escape && colourLength(text[i:]) > 0:
			i += colourLength(text[i:]) - 1
		case c == '\n':
			for len(dst) > start && dst[len(dst)-1] == '\r' {
				dst = dst[:len(dst)-1]
			}
			fallthrough
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

// colourLength measures the terminal control sequence that begins text, or returns 0.
func colourLength(text []byte) int {
	if hasPrefix(text, "\x1b(B") { // part of what tput sgr0 writes
		return 3
	}
	end := 2
	for end < len(text) && text[end]-'0' < 0x10 {
		end++
	}
	if end < len(text) && text[1] == '[' && isLetter(text[end]) {
		return end + 1
	}
	return 0
}
