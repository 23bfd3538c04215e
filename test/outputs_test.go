package test

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

const numberedProfile = `
	log.source.0.pathname = "app.log"
	log.processing.distributed.method = one_processor
`

func numberedLines(from, to int) string {
	var lines strings.Builder
	for n := from; n < to; n++ {
		fmt.Fprintf(&lines, `{"time":"2025-03-01T10:00:00Z","n":%d,"status":%d}`+"\n", n, 200+n%2*300)
	}
	return lines.String()
}

// wantNumbered requires the records from 0 up to count, each once and in order.
func wantNumbered(t *testing.T, text string, count int) {
	t.Helper()
	records := decodeLines(t, text)
	for i, record := range records {
		if record.int("n") != int64(i) {
			t.Fatalf("record %d is %v", i, record)
		}
	}
	if len(records) != count {
		t.Fatalf("got %d records, want %d", len(records), count)
	}
}

// receiver is an HTTP server that keeps what it is sent, unless it is down.
type receiver struct {
	url  string
	down atomic.Bool
	transcript
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if body, err := io.ReadAll(request.Body); err != nil || r.down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			_, _ = r.Write(body)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func TestFileOutputIsExactAcrossKills(t *testing.T) {
	t.Parallel()
	const count = 6000
	s := newSandbox(t)
	s.write("app.log", numberedLines(0, count))
	s.write("p.cfg", numberedProfile+`outputs.copy = { type = file path = out.jsonl batch_size = 4k }`)
	killed := 0
	for size := int64(1); size < 400_000; size += 77_777 {
		p := s.start("update", "-p", "p")
		eventually(t, "the file to grow", func() bool {
			info, err := os.Stat(s.path("out.jsonl"))
			return err == nil && info.Size() >= size || p.exited()
		})
		_ = p.cmd.Process.Signal(syscall.SIGKILL) // It may have finished.
		if p.wait().status == -1 {
			killed++
		}
	}
	s.ok("update", "-p", "p")
	wantNumbered(t, s.read("out.jsonl"), count)
	t.Logf("%d runs were killed", killed)
}

func TestOutputThatIsDownWarnsAndCatchesUp(t *testing.T) {
	t.Parallel()
	s, far := newSandbox(t), newReceiver(t)
	s.env = append(s.env, "FAR="+far.url+"/s3cret")
	s.write("app.log", numberedLines(0, 10))
	s.write("p.cfg", numberedProfile+`outputs = {
		far = { type = http url_env = FAR retry_for = 200ms }
		errors = { type = file path = errors.jsonl if = "status >= 500" }
	}`)
	far.down.Store(true)
	s.ok("build", "-p", "p", "--db", "logs.gangsaw").wantStderr("warning: output far is behind", "503")
	if got := len(decodeLines(t, s.read("errors.jsonl"))); got != 5 {
		t.Errorf("the other output has %d records, want 5", got)
	}
	s.ok("status").wantStdout("far: failing, lag 10", "errors: current, lag 0")
	s.ok("status", "-o", "json").wantStdout(`"lag":10`)
	s.ok("outputs").wantStdout("failing").wantStderr("503")

	// The database remembers its outputs, with or without PATHs.
	far.down.Store(false)
	s.ok("update")
	s.appendTo("app.log", numberedLines(10, 15))
	s.ok("update", "app.log")
	s.ok("build")
	wantNumbered(t, far.String(), 15)
	if got := s.ok("outputs", "-o", "json").objects()[0]; got.text("state") != "current" || got.int("sent") != 15 || got["error"] != nil {
		t.Errorf("got %v", got)
	}
	s.run("outputs", "reset", "fat").wantStatus(2).wantStderr(`did you mean "far"`)
	s.ok("outputs", "reset", "far")
	s.ok("status").wantStdout("far: behind, lag 15")

	must(t, filepath.WalkDir(s.path("logs.gangsaw"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(readFile(t, path), "s3cret") {
			t.Errorf("%s holds the secret", path)
		}
		return err
	}))
}

func TestStdoutOutputLeavesTheSummaryToStandardError(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("app.log", numberedLines(0, 3))
	s.write("p.cfg", numberedProfile+`outputs.out.type = stdout`)
	wantNumbered(t, s.ok("build", "-p", "p", "-o", "json").wantStderr(`"records":3`).stdout, 3)
}

func TestWrongOutputsAndAlertsAreRefusedBeforeAnythingIsRead(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("app.log", numberedLines(0, 1))
	const local = `url = "http://127.0.0.1:1"`
	for profile, want := range map[string]string{
		`outputs.a.type = opensarch`:                                                                  `did you mean "opensearch"`,
		`outputs.a = { type = stdout if = "status >" }`:                                               "the condition of output a",
		`outputs.a = { type = stdout path = x }`:                                                      "does not go with type = stdout",
		`outputs.a = { type = http url = "http://me:s3cret@127.0.0.1" }`:                              "password_file",
		`outputs.a = { type = http ` + local + ` password = s3cret }`:                                 "password_",
		`outputs.a = { type = opensearch ` + local + ` index = "Logs/%y" }`:                           "is not an index name",
		`outputs = { a = { type = file path = x } b = { type = file path = ./x } }`:                   "writes to this file already",
		`alerts.rules.a = { search = x }`:                                                             "exactly one of above and below",
		`alerts.rules.a = { below = 0 }`:                                                              "no count is below",
		`alerts.rules.a = { above = 1 search = "(" }`:                                                 "the search of alert a",
		`alerts.rules.a = { above = 1 notify = chat }`:                                                `no channel "chat"`,
		`alerts.channels.a = { type = email server = "localhost:1" from = a@b to = "a@b\nBcc: c@d" }`: "not a list of e-mail addresses",
	} {
		s.write("p.cfg", numberedProfile+profile)
		for _, command := range [][]string{{"profile", "check"}, {"build"}} {
			r := s.run(append(command, "-p", "p")...).wantStatus(2)
			if said := r.stdout + r.stderr; !strings.Contains(said, want) || strings.Contains(said, "s3cret") {
				t.Errorf("%s of %s says %q, want %q", command, profile, said, want)
			}
		}
	}
	if _, err := os.Stat(s.path("p.gangsaw")); err == nil {
		t.Error("a database was made")
	}
}
