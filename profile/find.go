package profile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gangsaw/gangsaw/internal/fault"
)

const extension = ".cfg"

// findFile returns the file that Open reads.
func findFile(name string) (string, error) {
	dirs := []string{".", "profiles"}
	if config, err := os.UserConfigDir(); err == nil {
		dirs = append(dirs, filepath.Join(config, "gangsaw", "profiles"))
	}
	file := FileName(name)
	var candidates []string
	if filepath.Base(name) != name {
		dirs, candidates = []string{filepath.Dir(name)}, []string{name}
	}
	for _, dir := range dirs {
		candidates = append(candidates, filepath.Join(dir, filepath.Base(file)))
	}
	for _, candidate := range candidates {
		if info, err := os.Stat(candidate); err == nil && !info.IsDir() || os.IsPermission(err) && len(dirs) == 1 {
			return candidate, nil
		}
	}
	remedy := "create it with: gangsaw profile init " + name
	if known := profilesIn(dirs); len(known) > 0 {
		remedy = fault.Suggest(strings.TrimSuffix(filepath.Base(file), extension), known) + " Or " + remedy
	}
	return "", fault.Usagef("%w", missingError(fmt.Sprintf("there is no profile %s in %s; %s", filepath.Base(file), strings.Join(dirs, " or "), remedy)))
}

// FileName returns name with the extension of a profile, unless it has it already.
func FileName(name string) string {
	if strings.EqualFold(filepath.Ext(name), extension) {
		return name
	}
	return name + extension
}

func profilesIn(dirs []string) []string {
	var names []string
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // One that cannot be listed has nothing to suggest.
		for _, entry := range entries {
			if name, ok := strings.CutSuffix(entry.Name(), extension); ok {
				names = append(names, name)
			}
		}
	}
	return names
}

type missingError string

func (e missingError) Error() string { return string(e) }

func (missingError) Unwrap() error { return fs.ErrNotExist }
