package format

import (
	"bytes"
	"fmt"
	"time"
)

// Open says in Context.Doubt when a file can be read, but perhaps not as its owner means it.

// noteOrder remembers the first date that had to be guessed, and whether any other settles it.
func (s *sightings) noteOrder(at *stamp, text []byte) {
	if at.order == byHighDay {
		s.orderSettled = true
	} else if s.guessedText == "" && (at.day != at.month || at.order == nothingIsShown) {
		s.guessed, s.guessedText = *at, string(text)
	}
}

// doubtAboutTimes words what a survey saw. Timed says that some record had a time.
func (s *sightings) doubtAboutTimes(format string, timed bool) string {
	remedy := "--time-layout and its layout, such as '%d/%m/%Y %H:%M:%S'"
	if format != customName {
		remedy = "--format " + format + " " + remedy
	}
	switch {
	case !timed && s.unreadText != "":
		return fmt.Sprintf("its records get no time, because %.40q is in no known layout; if it is one, build with %s", s.unreadText, remedy)
	case s.guessedText == "",
		s.guessed.order == dayUnshown && s.orderSettled,
		s.guessed.order == nothingIsShown && format == "text": // log4j and Spark put the year first.
		return ""
	default:
		return fmt.Sprintf("%q can be read more than one way, and was taken for %d %s %d; if that is wrong, build with %s",
			s.guessedText, s.guessed.day, time.Month(s.guessed.month), s.guessed.year, remedy)
	}
}

// doubtAboutLines words why a head is not one entry a line, if it plainly is not.
func doubtAboutLines(format string, head []byte) string {
	first, rest, _ := cutByte(head, '\n')
	first, rest = bytes.TrimSpace(first), bytes.TrimSpace(rest)
	switch {
	case len(rest) == 0 && bytes.IndexByte(first, '\r') >= 0:
		return `its lines end in CR alone, so they are read as one; convert it with: tr '\r' '\n'`
	case format != "lines" && format != "json":
		return ""
	case hasPrefix(first, `[{"`), string(first) == "[" && hasPrefix(rest, "{"):
		return "it is a JSON array, and not one object a line; convert it with: jq -c '.[]'"
	case string(first) == "{" && hasPrefix(rest, `"`):
		return "its JSON objects span lines; convert it with: jq -c ."
	default:
		return ""
	}
}
