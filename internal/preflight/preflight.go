// Package preflight checks a profile as far as can be done without reading a log or reaching a server.
package preflight

import (
	"github.com/gangsaw/gangsaw/internal/parse"
	"github.com/gangsaw/gangsaw/internal/settings"
	"github.com/gangsaw/gangsaw/profile"
)

// Check decodes a profile, which may hold edits that are not saved yet, and compiles its formats and filters.
func Check(document *profile.Document, overrides []settings.Override) (settings.Settings, settings.Report) {
	s, report := settings.Decode(document, overrides)
	if len(report.Errors) > 0 {
		return s, report
	}
	if err := compile(s); err != nil {
		report.Errors = append(report.Errors, settings.Problem{Message: err.Error()})
	}
	return s, report
}

func compile(s settings.Settings) error {
	plan, err := parse.NewPlan(s)
	if err != nil {
		return err
	}
	program, err := parse.Compile(plan)
	if err != nil || s.Format.Name == "" {
		return err
	}
	_, err = program.Formats().Find(s.Format.Name)
	return err
}
