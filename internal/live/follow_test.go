package live

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// TestRotationCases runs the steps that each case's expect.md lists, under a follower.
func TestRotationCases(t *testing.T) {
	t.Parallel()
	steps := regexp.MustCompile("(?m)^\\d+\\. `(.*)`\n +-> total records \\*\\*(\\d+)")
	for _, name := range []string{"rot-rename", "rot-copytruncate", "rot-compress"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "log.source.0.pathname=ROOT/logs").start()
			dir, err := filepath.Abs(filepath.Join("..", "..", "test", "cases", name))
			must(t, err)
			expect, err := os.ReadFile(filepath.Join(dir, "expect.md"))
			must(t, err)
			must(t, os.Mkdir(filepath.Join(s.root, "logs"), 0o700))
			total := 0
			for _, step := range steps.FindAllStringSubmatch(string(expect), -1) {
				shell := exec.CommandContext(t.Context(), "sh", "-ec", step[1])
				shell.Dir, shell.Env = filepath.Join(s.root, "logs"), append(os.Environ(), "P="+dir)
				must(t, shell.Run())
				total, _ = strconv.Atoi(step[2])
				s.await(total)
			}
			s.runJob(Update)
			paths := map[any]bool{}
			for _, r := range s.await(total) {
				paths[r["path"]] = true
			}
			if total == 0 || len(paths) != total {
				t.Errorf("%d of %d records are distinct", len(paths), total)
			}
		})
	}
}

func (s *site) runJob(kind JobKind) JobStatus {
	s.t.Helper()
	must(s.t, s.StartJob(kind))
	return s.awaitJob()
}

func (s *site) awaitJob() JobStatus {
	s.t.Helper()
	eventually(s.t, "the job to end", func() bool { return s.Status().Job.State != JobRunning })
	return *s.Status().Job
}

func TestChangesAreHeardOfWithoutPollingAndABadFileWarnsOnce(t *testing.T) {
	s := newSite(t, "log.source.0.pathname=ROOT/logs/*", "inputs.files.poll_interval=1h")
	s.write("logs/binary", strings.Repeat("\x00\x01\x02\x80", 1000))
	s.start()
	for i := 1; i <= 4; i++ {
		s.write("logs/"+strconv.Itoa(i), "file "+strconv.Itoa(i)+"\n")
		s.await(i)
	}
	if s.stop(); s.timesLogged("logs/binary") != 1 {
		t.Errorf("the log is:\n%s", &s.logged)
	}
}

func TestJobsTakeNewSettingsAndARebuildKeepsLiveInput(t *testing.T) {
	s := newSite(t, "inputs.files.follow=false")
	s.write("a.log", "from a\n")
	s.write("b.log", "from b\n")
	s.start().post("/logs", "posted").want(t, http.StatusOK, `"ingested":1`)
	s.await(1)
	if job := s.runJob(Rebuild); job.State != JobFailed || !strings.Contains(job.Error, "nothing to read") {
		t.Errorf("a rebuild with no sources gave %+v", job)
	}
	s.keys = append(s.keys, "log.source.0.pathname=ROOT/a.log")
	if job := s.runJob(Update); job.State != JobDone || job.Summary.Records != 1 || job.Done != 7 {
		t.Errorf("the update gave %+v", job)
	}
	s.keys = append(s.keys, "log.format.format_name=nonesuch")
	if job := s.runJob(Update); job.State != JobFailed || !strings.Contains(job.Error, "nonesuch") {
		t.Errorf("an unknown format gave %+v", job)
	}
	s.keys = append(s.keys, "log.format.format_name=", "log.source.0.pathname=ROOT/b.log")
	must(t, s.StartJob(Rebuild))
	s.post("/logs", "meanwhile").want(t, http.StatusOK, `"ingested":1`)
	s.awaitJob()
	records := s.await(3)
	wantMessages(t, bySource(records, httpInput), "posted", "meanwhile")
	wantMessages(t, bySource(records, filepath.Join(s.root, "b.log")), "from b")
}

func TestACancelledRebuildLeavesTheOldDatabase(t *testing.T) {
	s, _ := stalledSite(t, "log.source.0.pathname=ROOT/a.log", "inputs.files.follow=false", "log.processing.distributed.method=one_processor")
	s.write("a.log", "old\n")
	s.start().runJob(Update)
	s.write("a.log", "new\nnewer\n")
	s.keys = append(s.keys, "log.processing.distributed.method=listed_servers")
	must(t, s.StartJob(Rebuild))
	eventually(t, "the rebuild to begin", func() bool { return s.Status().Job.Total > 0 })
	if err := s.StartJob(Update); !errors.Is(err, ErrBusy) {
		t.Errorf("a second job gave %v", err)
	}
	if !s.CancelJob() || s.awaitJob().State != JobCancelled {
		t.Errorf("the job is %+v", s.Status().Job)
	}
	wantMessages(t, s.records(), "old")
}
