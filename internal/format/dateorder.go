package format

import (
	"fmt"
	"time"
)

// noteOrder remembers the first date that had to be guessed, and whether any other settles it.
func (s *sightings) noteOrder(at *stamp, text []byte) {
	if at.order == byHighDay {
		s.orderSettled = true
	} else if s.guessedText == "" && (at.day != at.month || at.order == nothingIsShown) {
		s.guessed, s.guessedText = *at, string(text)
	}
}

// doubt words the guess that was made about the order of a file's dates, if one was.
func (s *sightings) doubt(format string) string {
	switch {
	case s.guessedText == "",
		s.guessed.order == dayUnshown && s.orderSettled,
		s.guessed.order == nothingIsShown && format == "text": // log4j and Spark put the year first.
		return ""
	}
	remedy := "--time-layout"
	if format != customName {
		remedy = "--format " + format + " " + remedy
	}
	return fmt.Sprintf("%q can be read more than one way, and was taken for %d %s %d; if that is wrong, build with %s and its layout, such as '%%d/%%m/%%Y %%H:%%M:%%S'",
		s.guessedText, s.guessed.day, time.Month(s.guessed.month), s.guessed.year, remedy)
}
