package format

import "bytes"

// lineGrouper is the grouper of a format in which each line shows by itself whether it begins an
// entry. A parser embeds it. Blank lines belong to an entry only if more of it follows them, and a
// line that continues nothing is an entry of its own.
type lineGrouper struct {
	// starts is given a line without its line end, and must not depend on any other.
	starts func(line []byte) bool
	// indentedOnly says that a line can continue an entry only if it begins with white space.
	indentedOnly bool
	cleaned      []byte
}

func (g *lineGrouper) byLines() *lineGrouper { return g }

// asLineGrouper returns the lineGrouper that p embeds, or nil.
func asLineGrouper(p grouper) *lineGrouper {
	if p, ok := p.(interface{ byLines() *lineGrouper }); ok {
		return p.byLines()
	}
	return nil
}

// endsAbove reports whether no entry can go on into text, as its first byte may show.
func (g *lineGrouper) endsAbove(text []byte) bool {
	return g.indentedOnly && len(text) > 0 && text[0] > ' '
}

func (g *lineGrouper) clean(line []byte) []byte {
	if line = trimLineEnd(line); !hasNoise(line) {
		return line
	}
	g.cleaned = appendWithoutNoise(g.cleaned[:0], line)
	return g.cleaned
}

// ends reports whether a line, with or without its line end, ends the entry above it, and whether it is blank.
func (g *lineGrouper) ends(line []byte) (ends, blank bool) {
	if line = g.clean(line); isBlank(line) {
		return false, true
	}
	if g.indentedOnly {
		return line[0] != ' ' && line[0] != '\t', false
	}
	return g.starts(line), false
}

func (g *lineGrouper) entryLength(text []byte) (length int, whole bool) {
	first := lineLength(text)
	length = first
	for at := first; at < len(text); {
		end := at + lineLength(text[at:])
		ends, blank := g.ends(text[at:end])
		if ends {
			return length, text[end-1] == '\n'
		}
		if at = end; blank {
			continue
		}
		if length == first && !g.starts(g.clean(text[:first])) {
			return first, true
		}
		length = end
	}
	return length, false
}

// lastStart returns where the last finished line of text that continues no entry begins, or 0.
func (g *lineGrouper) lastStart(text []byte) int {
	for end := bytes.LastIndexByte(text, '\n'); end > 0; {
		above := bytes.LastIndexByte(text[:end], '\n')
		if ends, _ := g.ends(text[above+1 : end]); ends {
			return above + 1
		}
		end = above
	}
	return 0
}

func lineLength(text []byte) int {
	if end := bytes.IndexByte(text, '\n'); end >= 0 {
		return end + 1
	}
	return len(text)
}
