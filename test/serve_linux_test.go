package test

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// limitFileSize makes a process's writes past that size fail, as on a disk that is full.
func limitFileSize(t *testing.T, p *process, size uint64) {
	t.Helper()
	must(t, unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

func TestServeOutlivesAFullDisk(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	v := s.serveLive("--set=pipeline.disk_queue_size=64k", "--set=pipeline.batch_delay=10ms")
	acknowledged := int64(0)
	postUntil := func(want int) {
		eventually(t, fmt.Sprint("the status ", want), func() bool {
			status, answer := v.call("/api/v1/logs", fmt.Sprint("line ", acknowledged))
			if status == http.StatusOK {
				acknowledged++
			} else if status != http.StatusTooManyRequests {
				t.Fatalf("got %d %s", status, answer)
			}
			return status == want
		})
	}
	postUntil(http.StatusOK)
	limitFileSize(t, v.process, 1000) // The queue's records fit, and no segment does.
	postUntil(http.StatusTooManyRequests)
	v.waitFor("nothing can be stored")
	limitFileSize(t, v.process, 10)
	postUntil(http.StatusTooManyRequests)
	limitFileSize(t, v.process, unix.RLIM_INFINITY)
	v.waitFor("can be written again")
	postUntil(http.StatusOK)
	v.signal(syscall.SIGTERM).wait().wantStatus(0)
	s.wantRows("select concat_ws(' ', count(*), bool_and(message = 'line ' || (line - 1))) from logs", fmt.Sprint(acknowledged, " true"))
	s.ok("status", "--verify")
}
