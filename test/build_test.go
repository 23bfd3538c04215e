package test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
)

func requestLines(from, to int) string {
	var text strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintf(&text, `192.0.2.10 - - [10/Mar/2025:10:00:01 +0000] "GET /p/%d HTTP/1.1" 200 100 "-" "probe"`+"\n", i)
	}
	return text.String()
}

func TestARealLogThroughSpawnedServers(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.ok("build-database", sharedLog(t, "combined/elastic_apache_logs.log"), "--chunk-size=100k", "--set="+distributedKey+"method=some_processors",
		"--set="+distributedKey+"number_of_servers=2", "--set="+distributedKey+"starting_port_auto="+freePort(t)).
		wantStdout("10,000 records from 1 file", "combined: 1 file (elastic_apache_logs.log)", "(spawned)")
	s.wantRows("select concat_ws(' ', count(*), count(*) filter (status = 200), sum(bytes)) from logs", "10000 9126 2747282740")
}

func TestInputThatMatchesNothingMakesNoDatabase(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("a.log", requestLines(1, 1))
	must(t, os.Mkdir(s.path("empty"), 0o755))
	for args, message := range map[string]string{
		"build":                          "nothing to read",
		"update":                         "nothing to read",
		"build a.log missing.log":        "missing.log: no such file",
		"update *.txt":                   "no file matches",
		"build empty":                    "no file matches",
		"build a.log --format combnied":  `did you mean "combined"`,
		"build a.log --encoding latin-0": `did you mean "latin1"`,
	} {
		s.run(strings.Fields(args)...).wantStatus(2).wantStderr(message)
	}
	if _, err := os.Stat(s.path("logs.gangsaw")); err == nil {
		t.Error("a database was made")
	}
}

func TestAnUnusableDatabaseIsNamedRatherThanTheLackOfInput(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("logs/a.log", requestLines(1, 1))
	s.run("build", "logs", "--db", "logs").wantStatus(1).wantStderr("not a gangsaw database")
	s.ok("build", "logs", inProcess)
	s.write("logs.gangsaw/catalog.sqlite", "overwritten")
	s.run("update").wantStatus(1).wantStderr("catalog.sqlite is damaged")
	must(t, os.Remove(s.path("logs.gangsaw/catalog.sqlite")))
	s.run("update").wantStatus(1).wantStderr("catalog.sqlite is missing")
}

func TestAnUpdateSaysThatANewFileWasOnlyACopy(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("logs/a.log", requestLines(1, 2))
	s.ok("build", "logs", inProcess)
	s.write("logs/b.log", requestLines(1, 2))
	s.ok("update").wantStdout("Nothing new", "1 file held only lines that were read from another")
}

func TestBadFilesAreNamedAndTheRestIsStored(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("logs/a.log", requestLines(1, 3))
	s.write("logs/core", "\x7fELF\x02\x01\x01\x00\x00\x03\x00\x01")
	s.write("logs/cut.gz", gzipText(requestLines(4, 5))+gzipText(requestLines(6, 6))[:12])
	s.write("logs/other.log", "not a request\n")
	must(t, os.Symlink("loop", s.path("logs/loop")))
	messages := []string{"core is binary", "cut.gz is cut short", "other.log gave only rejects", "cannot read " + s.path("logs/loop")}
	if os.Geteuid() != 0 {
		must(t, os.Chmod(s.write("logs/secret.log", "x\n"), 0))
		messages = append(messages, "secret.log: permission denied; give this user read access")
	}
	s.run("build", "logs", "--format=combined", inProcess).wantStatus(3).wantStderr(messages...).wantStdout("5 records", "select * from rejects")

	s.run("build", "logs/core").wantStatus(3).wantStderr("the old database stays").wantStdout("as it was")
	s.wantRows("select count(*) from logs", "5")

	s.appendTo("logs/a.log", "junk\n")
	s.ok("update", "logs/a.log", inProcess)
	s.appendTo("logs/a.log", "junk\n")
	s.run("update", "logs/a.log", inProcess, "--strict").wantStatus(3).wantStderr("1 reject")
}

func TestAFailedWriteLeavesTheLastCommit(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("a.log", requestLines(1, 3))
	s.load("build", "a.log", inProcess)
	s.appendTo("a.log", requestLines(4, 30_000))
	for _, command := range []string{"build", "update"} {
		// A limit on the size of files fails writes as a full disk does, and needs no privilege.
		s.startWith(nil, "sh", "-c", `trap '' XFSZ; ulimit -f 100; exec "$@"`, "sh", binary, command, "--chunk-size=20k").wait().wantStatus(1).wantStderr("too large")
		s.numberedOnce(3)
	}
	s.load("update")
	s.numberedOnce(30_000)
}

func TestTheDatabaseRemembersSourcesAndSettings(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("a.log", "2025-03-10 10:00:00 INFO caf\xe9\n")
	s.load("build", "a.log", "--timezone=Europe/Berlin", "--encoding=latin1", inProcess)
	s.write("b.log", "2025-03-10 11:00:00 INFO naïve\n")
	s.load("update", "b.log", inProcess)
	s.pipe("2025-03-10 12:00:00 INFO piped\n", "update", "/dev/stdin", inProcess).wantStatus(0)
	s.appendTo("a.log", "2025-03-10 13:00:00 INFO th\xe9\n")
	s.appendTo("b.log", "2025-03-10 14:00:00 INFO é\n")
	if r := s.pipe("not asked for\n", "update").wantStatus(0); r.stderr != "" {
		t.Errorf("warnings: %s", r.stderr)
	}
	s.wantRows("select hour(time) || message from logs order by time", "9café; 10naïve; 11piped; 12thé; 13é")

	must(t, os.Remove(s.path("a.log")))
	s.appendTo("b.log", "plain\n")
	s.ok("update", "--format=lines", "--set=log.filters.0.type=drop", "--set=log.filters.0.if=false").
		wantStderr("no file matches", "the format has changed since the build: old records keep", "the filters have changed")
	s.load("build")
	s.wantRows("select format from logs", "lines; lines; lines")
}

func TestAMisspeltFieldInAConditionIsWarnedOfOnce(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("a.log", requestLines(1, 3))
	s.write("b.log", `{"queue":"mail"}`+"\n")
	r := s.ok("build", "a.log", "b.log", inProcess, "--set=log.filters.0.type=drop", `--set=log.filters.0.if=stauts == 404 or queue == "x"`)
	if r.wantStderr(`did you mean "status"?`); strings.Count(r.stderr, "which is no column") != 1 {
		t.Errorf("warnings: %s", r.stderr)
	}
}

func TestASecondWriterIsToldOrWaits(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("a.log", requestLines(1, 3))
	s.load("build", "a.log", inProcess)
	must(t, syscall.Mkfifo(s.path("pipe"), 0o600))
	first := s.start("build", "pipe")
	pipe, err := os.OpenFile(s.path("pipe"), os.O_WRONLY, 0) // It returns once the build is reading.
	must(t, err)
	defer pipe.Close()

	s.run("update").wantStatus(1).wantStderr(fmt.Sprint(first.cmd.Process.Pid), "--wait")
	second := s.start("update", "--wait")
	second.waitFor("waiting")
	s.appendTo("a.log", requestLines(4, 4))
	first.signal(os.Interrupt).wait().wantStatus(1).wantStderr("interrupted")
	second.wait().wantStatus(0)
	s.numberedOnce(4)
}

func TestParsePrintsRecordsAndKeepsNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("b.log", requestLines(1, 2)+"junk\n"+strings.TrimSuffix(requestLines(3, 3), "\n"))
	s.write("a.json", `{"msg":"last","job":7}`)
	r := s.ok("-a", "pl", "b.log", "a.json", inProcess).wantStderr("b.log:3: rejected")
	var got []string
	for _, o := range r.objects() {
		got = append(got, o.text("path")+o.text("job"))
	}
	if want := "/p/1null /p/2null /p/3null null7"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
	s.ok("parse", "b.log", "a.json", inProcess, "-o", "csv").wantStdout("time,source,line,format", ",/p/3,", `"{""job"":7}"`)
	s.ok("parse", "a.json", inProcess, "-o", "table").wantStdout("job", "last")
	if files, _ := os.ReadDir(s.dir); len(files) != 2 {
		t.Errorf("the directory holds %v", files)
	}
}

func TestParseStreamsFromAPipeAndEndsWithItsReader(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	in, out, err := os.Pipe()
	must(t, err)
	defer in.Close()
	p := s.startWith(in, binary, "parse", "-", inProcess)
	for i := 1; i <= 2; i++ {
		_, err := io.WriteString(out, requestLines(i, i))
		must(t, err)
		p.waitFor(fmt.Sprintf(`"/p/%d"`, i))
	}
	must(t, out.Close())
	p.wait().wantStatus(0)

	s.write("a.log", requestLines(1, 5000))
	r := s.startWith(nil, "bash", "-c", `set -o pipefail; "$@" | head -n 1`, "bash", binary, "parse", "a.log", inProcess).wait().wantStatus(0)
	if r.object().text("path") != "/p/1" || r.stderr != "" {
		t.Errorf("got %s and %s", r.stdout, r.stderr)
	}
}
