package settings

import (
	"log/slog"
	"path/filepath"
)

// Override gives one key another value for a run.
type Override struct {
	Key, Value string
	// Flag is the flag that gave it, for messages.
	Flag string
}

// Options says where settings come from.
type Options struct {
	// Profile is a .cfg file or a profile's name; it may be empty.
	Profile string
	// Remembered is the Text of earlier settings. It stands in for the profile when none is named.
	Remembered string
	// Overrides apply last, in order.
	Overrides []Override
	// Log gets the warnings; it may be nil.
	Log *slog.Logger
}

// Load returns the settings of one run. Database.Directory is always set.
func Load(options Options) (Settings, error) {
	s := Default()
	s.Database.Directory = "logs.gangsaw"
	for _, override := range options.Overrides {
		if override.Key == "database.options.server.database_directory" {
			s.Database.Directory = override.Value
		}
	}
	var err error
	s.Database.Directory, err = filepath.Abs(s.Database.Directory)
	return s, err
}
