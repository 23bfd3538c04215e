package test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

const distributedKey = "log.processing.distributed."

func TestProfileInitSetGetShow(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.ok("profile", "init", "web", "logs/*.log", "--timezone", "Asia/Tokyo")
	s.run("profile", "init", "-p", "web").wantStatus(2).wantStderr("exists already")
	s.ok("profile", "check", "web").wantStdout("web.cfg is valid")

	before := s.read("web.cfg")
	s.ok("profile", "set", "-p", "web", distributedKey+"method", "one_processor")
	if got := s.read("web.cfg"); got != strings.Replace(before, `"all_processors"`, `"one_processor"`, 1) {
		t.Errorf("more than one value changed:\n%s", got)
	}
	for key, want := range map[string]string{
		distributedKey + "method":       "one_processor",
		"web.log.format.timezone":       "Asia/Tokyo",
		"log.source.0.pathname":         s.path("logs/*.log"),
		"log.processing.max_entry_size": "16M",
		"log.format.encoding":           "",
	} {
		if got := s.ok("-p", "web", "profile", "get", key).stdout; got != want+"\n" {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	s.run("profile", "get", "-p", "web", distributedKey+"metod").wantStatus(2).wantStderr(distributedKey + "method")

	shown := s.ok("profile", "show", "-p", "web", "-"+distributedKey+"starting_port_auto", "7000").wantStdout(`starting_port_auto = "7000"`)
	s.write("shown.cfg", shown.stdout)
	if again := s.ok("profile", "show", "shown"); again.stdout != shown.stdout || again.stderr != "" {
		t.Errorf("what show prints does not read back as the same profile:\n%s%s", again.stdout, again.stderr)
	}
}

func TestProfileSetRefusesAWrongValueButAllowsSteps(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	const text = "web = {\r\n  log.processing.distributed.method = one_processor # why\r\n}\r\n"
	s.write("profiles/web.cfg", text)
	for key, value := range map[string]string{
		distributedKey + "method": "all_procesors", distributedKey + "metod": "cluster", distributedKey + "starting_port_auto": "70000",
		"log.format.timezone": "Mars/Olympus", "log.format.format_name": "combind", "log.format.encoding": "klingon", "log": "x",
	} {
		s.run("profile", "set", "-p", "web", key, value).wantStatus(2).wantStderr("web.cfg:")
	}
	if got := s.read("profiles/web.cfg"); got != text {
		t.Errorf("a refused value changed the file: %q", got)
	}
	s.ok("profile", "set", "-p", "web", distributedKey+"method", "listed_servers").wantStderr("warning:", "needs servers")
	s.run("profile", "check", "-p", "web").wantStatus(2)
	s.ok("profile", "set", "-p", "web", distributedKey+"servers.0.port", "8000")
	s.ok("profile", "check", "-p", "web")
}

func TestProfileCheckSumsUpASawmillProfile(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	var fields strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&fields, "f%d = {\n label = \"$lang_stats.f%[1]d\"\n index = \"0\"\n} # f%[1]d\n", i)
	}
	s.write("old.cfg", "old = {\nlog = {\nfilters.mark_entry.value = `page_views = 1;\n`\nfields = {\n"+fields.String()+"}\n}\n"+
		"database.fields = {\n"+fields.String()+"}\n}\n")
	unused := s.ok("profile", "check", "-p", "old", "-o", "json").wantStderr("warning: old.cfg:3:", "mark_entry").objects()
	if got := fmt.Sprint(unused); got != "[map[unused:log.fields values:3000 where:old.cfg:5] map[unused:database.fields values:3000 where:old.cfg:6008]]" {
		t.Errorf("got %s", got)
	}
}

func TestExampleProfilesAreValid(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("../examples/*.cfg")
	if err != nil || len(files) == 0 {
		t.Fatalf("no examples: %v", err)
	}
	s := newSandbox(t)
	s.dir, err = filepath.Abs("..")
	must(t, err)
	for _, file := range files {
		if r := s.ok("profile", "check", strings.TrimPrefix(file, "../")); strings.Contains(r.stdout, "unused") {
			t.Errorf("%s", r.stdout)
		}
	}
}

func TestWithNoProfileShowGetAndServersGoByWhatTheDatabaseRemembers(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("a.log", "a line\n")
	s.ok("profile", "init", "web", "a.log", "--timezone", "Asia/Tokyo", "--format", "lines")
	s.ok("profile", "set", "web", distributedKey+"method", "one_processor")
	s.ok("profile", "get", "web", distributedKey+"method").wantStdout("one_processor")
	s.ok("build", "-p", "web")
	s.ok("profile", "show", "--db", "web.gangsaw").wantStdout("Asia/Tokyo")
	s.ok("profile", "get", "--db", "web.gangsaw", "log.source.0.pathname").wantStdout(s.path("a.log"))
	s.ok("servers", "--db", "web.gangsaw").wantStdout("in process")
	s.ok("profile", "get", distributedKey+"method").wantStdout("all_processors")
}
