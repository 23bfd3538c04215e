package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gangsaw/gangsaw/internal/fault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o640))
}

func TestFindPrefersNearerDirectories(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	config, err := os.UserConfigDir()
	must(t, err)
	for _, path := range []string{filepath.Join(config, "gangsaw/profiles/web.cfg"), "profiles/web.cfg", "web.cfg"} {
		write(t, path, "")
		for _, name := range []string{"web", "web.cfg", path} {
			if got, err := findFile(name); got != path {
				t.Errorf("findFile(%q) = %q, %v; want %q", name, got, err, path)
			}
		}
	}
	if _, err := findFile("wbe"); !errors.Is(err, fs.ErrNotExist) || !fault.IsUsage(err) || !strings.Contains(err.Error(), `did you mean "web"?`) {
		t.Errorf("got %v", err)
	}
}

func TestSaveKeepsModeAndSymbolicLink(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "real/site.cfg", "a = 1\n")
	must(t, os.Symlink("real/site.cfg", "web.cfg"))
	must(t, Edit("web", func(d *Document) error { return d.Set("a", "2") }))
	text, _ := os.ReadFile("real/site.cfg")
	info, err := os.Stat("real/site.cfg")
	must(t, err)
	left, _ := os.ReadDir("real")
	if _, err := os.Readlink("web.cfg"); err != nil || string(text) != "a = 2\n" || info.Mode() != 0o640 || len(left) != 1 {
		t.Errorf("link %v, text %q, mode %v, files %v", err, text, info.Mode(), left)
	}
}

func TestSaveRefusesAFileChangedMeanwhile(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "web.cfg", "a = 1")
	d, err := Open("web")
	must(t, errors.Join(err, d.Set("a", "2"), d.Save(), d.Set("a", "3")))
	write(t, "web.cfg", "a = 9")
	err = d.Save()
	if text, _ := os.ReadFile("web.cfg"); !errors.Is(err, ErrChanged) || string(text) != "a = 9" {
		t.Errorf("got %v and %q", err, text)
	}
}

func TestConcurrentEditsAllLand(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "web.cfg", "")
	var editors sync.WaitGroup
	for i := range 8 {
		editors.Go(func() {
			if err := Edit("web", func(d *Document) error { return d.Set(fmt.Sprint(i), "x") }); err != nil {
				t.Error(err)
			}
		})
	}
	editors.Wait()
	d, err := Open("web")
	must(t, err)
	if len(d.Tree().Children) != 8 {
		t.Errorf("got %s", flat(d))
	}
}
