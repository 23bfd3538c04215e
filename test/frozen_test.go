package test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

func TestTheCurrentFormatIsFrozen(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.ok("build", s.write("a.log", "a line\n"), farmSetting("method", "one_processor"))
	const userVersion = 63 // The offset of its lowest byte in a SQLite file.
	if _, err := os.Stat(fmt.Sprint("frozen/format-", s.read("logs.gangsaw/catalog.sqlite")[userVersion])); err != nil {
		t.Errorf("%v; see frozen/README.md", err)
	}
}

func TestFrozenDatabasesStillWork(t *testing.T) {
	t.Parallel()
	dirs, err := filepath.Glob("frozen/format-*")
	must(t, err)
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			s := newSandbox(t)
			must(t, os.CopyFS(s.dir, os.DirFS(dir)))
			readFrozen(s)
			updateFrozen(s)
			serveFrozen(s)
		})
	}
}

const frozenProfile = "--profile=frozen.cfg"

func readFrozen(s *sandbox) {
	s.ok("status", "--verify", "-o", "json", frozenProfile).wantStdout(`"records":13`, `"provisional":1`, `"verified":true`)
	s.wantRows("select format || ' ' || count(*) from logs group by format order by 1", "combined 4; json 4; syslog 1; text 3; w3c 1", frozenProfile)
	s.wantRows("select concat_ws(' ', sum(bytes), sum(weight), min(epoch_ms(time))) from logs", "127 3.5 1740823200000", frozenProfile)
	s.wantRows("select line || ' ' || text from rejects", "3 not a request", frozenProfile)
	s.ok("event-types", frozenProfile).wantStdout("worker <*> started")
	for terms, count := range map[string]string{"orchard": "1", "shipped": "2", "jammed": "1", "stored": "3", "queued": "0"} {
		if got := s.ok("search", "--count", terms, frozenProfile).stdout; got != count+"\n" {
			s.t.Errorf("%s is found %q times, want %s", terms, got, count)
		}
	}
}

// updateFrozen goes on within a provisional entry, and under a stored header.
func updateFrozen(s *sandbox) {
	s.appendTo("logs/app.log", "\tat Mill.run(Mill.java:9)\n2025-03-01 10:03:03 INFO worker 3 started\n")
	s.appendTo("logs/iis.log", "2025-03-01 10:02:01 192.0.2.5 GET /later.htm 304\n")
	if summary := s.load("update", frozenProfile); summary.int("records") != 2 || summary.int("lines") != 3 {
		s.t.Errorf("the update gave %v, want 2 records in 3 lines", summary)
	}
	s.wantRows("select line || ' ' || status from logs where path = '/later.htm'", "3 304", frozenProfile)
	s.wantRows("select line from logs where message like 'the saw jammed%Saw.cut%Mill.run%'", "3", frozenProfile)
	s.wantRows("select count(*) from logs where message like 'worker%' group by event_type", "3", frozenProfile)
}

func serveFrozen(s *sandbox) {
	s.serveLive(frozenProfile).signal(syscall.SIGTERM).wait().wantStatus(0)
	s.wantRows("select concat_ws(' ', source, line, message) from logs where message like 'queued%' order by 1",
		"http 2 queued by http; loginsight 2 queued by an agent; syslog-tcp 2 queued by syslog", frozenProfile)
	s.ok("status", "--verify", "-o", "json", frozenProfile).wantStdout(`"records":18`, `"queued_bytes":0`)
	var ids []string
	for _, sent := range decodeLines(s.t, s.read("copy.jsonl")) {
		if sent["@replaces"] == nil {
			ids = append(ids, sent.text("@id"))
		}
	}
	if slices.Sort(ids); len(ids) != 18 || len(slices.Compact(ids)) != 18 {
		s.t.Errorf("the output holds %q, want each of 18 records once", ids)
	}
}
