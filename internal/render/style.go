package render

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Style is a way to show text on a terminal.
type Style string

// The styles use the terminal's own palette, so they suit a light theme and a dark one.
const (
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Yellow Style = "33"
	Accent Style = "36"
	Match  Style = "1;7"
)

// Screen is what a destination can show. The zero value is a file or a pipe.
type Screen struct {
	// Width is in characters, and is 0 unless the destination is a terminal.
	Width int
	Color bool
}

// ScreenOf describes w. NO_COLOR and TERM=dumb switch colour off.
func ScreenOf(w io.Writer) Screen {
	const usualWidth = 80
	file, ok := w.(*os.File)
	if !ok || !IsTerminal(w) {
		return Screen{}
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil || width == 0 {
		width = usualWidth
	}
	return Screen{Width: width, Color: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// Paint styles text, which must be escaped already.
func (s Screen) Paint(style Style, text string) string {
	if !s.Color || style == "" || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}
