package main

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/gangsaw/gangsaw/coordinator"
	"github.com/gangsaw/gangsaw/internal/render"
)

// progressDelay keeps the bar from flickering up in a run that is over at once.
const progressDelay = 300 * time.Millisecond

// progress draws a bar on a terminal. As a writer, it takes the bar away for each message.
type progress struct {
	out     io.Writer
	started time.Time
	mu      sync.Mutex
	bar     *progressbar.ProgressBar
}

// showProgress gives a run a bar if standard error is a terminal, and returns what removes it.
func (a *app) showProgress(options *coordinator.Options) (end func()) {
	if !render.IsTerminal(a.stderr) {
		return func() {}
	}
	p := &progress{out: a.stderr, started: time.Now()}
	options.Progress, options.Log = p.set, newLogger(p)
	return func() { _, _ = p.Write(nil) }
}

func (p *progress) set(done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.started) < progressDelay {
		return
	}
	if total == 0 {
		total = -1 // A spinner.
	} else {
		done = min(done, total-1) // Files grow, and a full bar would stop redrawing.
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(p.out), progressbar.OptionShowBytes(true),
			progressbar.OptionShowCount(), progressbar.OptionSetPredictTime(true), progressbar.OptionFullWidth(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	_ = p.bar.Set64(done) // A terminal that has gone away is no reason to stop.
}

func (p *progress) Write(message []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	return p.out.Write(message)
}
