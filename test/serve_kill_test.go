package test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

func TestEveryAcknowledgedLineIsThereOnceAfterKills(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	var next atomic.Int64
	var acknowledged sync.Map
	// With the longest delay all is still in the queue at the kill; with the others, commits are under way.
	for _, delay := range []string{"1ms", "20ms", "1ms", "5ms", "1h"} {
		v := s.serveLive("--set=pipeline.batch_delay="+delay, "--set=pipeline.disk_queue_size=4M")
		var senders sync.WaitGroup
		var answered atomic.Int64
		for range 6 {
			senders.Go(func() {
				for status := http.StatusOK; status != 0; {
					id := next.Add(1)
					if status, _ = v.call("/api/v1/logs", fmt.Sprintf("{\"id\":%d,\"part\":1}\n{\"id\":%[1]d,\"part\":2}", id)); status == http.StatusOK {
						acknowledged.Store(id, true)
						answered.Add(1)
					}
				}
			})
		}
		eventually(t, "acknowledgements", func() bool { return answered.Load() > 200 })
		v.signal(syscall.SIGKILL).wait()
		senders.Wait()
	}
	s.ok("status").wantStdout("of live input wait on disk")
	files, _ := filepath.Glob(s.path("logs.gangsaw/queue/http/*.queue"))
	last, err := os.ReadFile(files[len(files)-1])
	must(t, err)
	must(t, os.WriteFile(files[len(files)-1], append(last, last[:min(len(last), 50)]...), 0o644)) // A torn tail.
	s.write("access.log", farmLines(0, 1))
	s.ok("build", "access.log", farmSetting("method", "one_processor"))

	s.serveLive().signal(syscall.SIGTERM).wait().wantStatus(0).wantStderr("left in the queue")
	for _, row := range s.query("select id, list(part order by line) as parts from logs where source = 'http' group by id") {
		if acknowledged.Delete(row.int("id")); row.text("parts") != "[1,2]" {
			t.Errorf("request %d has the lines %s", row.int("id"), row.text("parts"))
		}
	}
	for id := range acknowledged.Range {
		t.Fatalf("request %d was acknowledged, and is lost", id)
	}
	s.ok("status", "-o", "json").wantStdout(`"queued_bytes":0`)
}
