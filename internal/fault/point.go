package fault

import (
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// pointContext is how many characters Point shows on either side, so that the line fits a terminal.
const pointContext = 56

// Point returns two indented lines: the line of text that holds the byte at offset, and a caret under it.
func Point(text string, offset int) string {
	offset = min(max(offset, 0), len(text))
	head := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	tail, _, _ := strings.Cut(text[offset:], "\n")
	before, after := printable(head), printable(tail)
	lead := string(before[max(0, len(before)-pointContext):])
	return "  " + lead + string(after[:min(len(after), pointContext)]) + "\n  " + strings.Repeat(" ", runewidth.StringWidth(lead)) + "^"
}

// Excerpt returns text, or only its beginning and end if it is too long to read in a message.
func Excerpt(text string) string {
	const kept = 80 // at either end
	characters := []rune(text)
	if len(characters) <= 3*kept {
		return text
	}
	return string(characters[:kept]) + " ... " + string(characters[len(characters)-kept:])
}

func printable(text string) []rune {
	return []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text))
}
