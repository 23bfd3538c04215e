package settings

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gangsaw/gangsaw/internal/fault"
)

// maxErrorsShown keeps the first errors of a thoroughly wrong profile on the screen.
const maxErrorsShown = 20

// Report is all that there is to say about a profile.
type Report struct {
	Errors, Warnings []Problem
	// Unused are the outermost keys that mean nothing to gangsaw.
	Unused []Unused
}

// Problem is one fault. Where is "file:line" or a flag; it and Key may be empty.
type Problem struct {
	Where, Key, Message string
}

func (p Problem) String() string {
	var text strings.Builder
	if p.Where != "" {
		text.WriteString(p.Where + ": ")
	}
	text.WriteString(p.Message)
	if p.Key != "" {
		fmt.Fprintf(&text, " (%s)", p.Key)
	}
	return text.String()
}

// Unused is a key that is ignored, with the number of values at or under it.
type Unused struct {
	Key, Where string
	Values     int
}

// Err returns the errors, one a line, as a usage error; or nil if there are none.
func (r Report) Err() error {
	var errs []error
	for i, problem := range r.Errors {
		if i == maxErrorsShown {
			errs = append(errs, fmt.Errorf("and %d more", len(r.Errors)-i))
			break
		}
		errs = append(errs, fault.Usagef("%s", problem))
	}
	return errors.Join(errs...)
}
