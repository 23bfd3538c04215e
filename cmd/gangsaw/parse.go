package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gangsaw/gangsaw/coordinator"
	"github.com/gangsaw/gangsaw/internal/render"
)

const (
	// shownRejects is enough to see what is wrong. The rest are counted.
	shownRejects = 20
	rejectWidth  = 200
)

func (a *app) parseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "parse [PATH...]",
		Short: "Print the records of log files, and keep nothing",
		Long: `Read logs just as a build does, and print each record as a line of JSON, in input
order. Rejects go to standard error. With no PATH and no profile, it reads standard input.`,
		Example: `  gangsaw parse access.log | head -3
  tail -F app.log | gangsaw parse -
  gangsaw parse --format csv export.txt -o table`,
	}
	a.parsingFlags(cmd)
	strict := strictFlag(cmd)
	cmd.Args = existingPaths
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		s, err := a.settings()
		if err != nil {
			return err
		}
		if len(paths)+len(s.Sources) == 0 && isPipeOrFile(a.stdin) {
			paths = []string{"-"}
		}
		options, err := a.runOptions(s, paths)
		if len(options.Settings.Sources) == 0 && err == nil {
			options, err = a.loadOptions(nil, false)
		}
		if err != nil {
			return err
		}
		if !cmd.Flags().Changed("output") {
			a.output = render.JSON
		}
		return a.parse(cmd.Context(), options, *strict)
	}
	return cmd
}

func isPipeOrFile(stdin io.Reader) bool {
	file, ok := stdin.(*os.File)
	if !ok {
		return true
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeDevice == 0
}

func (a *app) parse(ctx context.Context, options coordinator.Options, strict bool) error {
	// A reader that has seen enough then gives an error, and the servers are stopped in good order.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	out := &interruptible{ctx: ctx, out: a.stdout}
	printer := &printer{log: a.log, rowSink: &jsonRecords{Writer: bufio.NewWriterSize(out, 256<<10)}}
	if a.output != render.JSON {
		printer.rowSink = &tabularRecords{out: out, format: a.output}
		if render.IsTerminal(a.stdout) {
			printer.rowSink = &tabularRecords{out: a.stdout, format: a.output}
		}
	}
	summary, err := coordinator.Parse(ctx, options, printer)
	if errors.Is(err, syscall.EPIPE) {
		return nil
	} else if err != nil {
		return err
	}
	if summary.Rejected > shownRejects {
		a.log.Warn(fmt.Sprintf("%s in all; a build keeps them in the table rejects", render.Counted(summary.Rejected, "reject")))
	}
	if summary.Copies > 0 {
		a.log.Info(render.Counted(int64(summary.Copies), "file") + " held only lines that were read from another")
	}
	return verdict(summary, strict)
}

// interruptible lets Ctrl-C end a run whose reader, such as a pager, has stopped reading. The
// write that is left behind ends with the process.
type interruptible struct {
	ctx context.Context
	out io.Writer
}

func (w *interruptible) Write(p []byte) (int, error) {
	written := make(chan error, 1)
	go func() {
		_, err := w.out.Write(p)
		written <- err
	}()
	select {
	case err := <-written:
		if err != nil {
			return 0, err
		}
		return len(p), nil
	case <-w.ctx.Done():
		return 0, w.ctx.Err()
	}
}

type rowSink interface {
	Record(*coordinator.Row) error
	Flush() error
}

type printer struct {
	rowSink
	log     *slog.Logger
	rejects int
}

func (p *printer) Reject(r coordinator.Reject) error {
	if p.rejects++; p.rejects > shownRejects {
		return nil
	}
	// The records before it come first.
	err := p.Flush()
	p.log.Warn(fmt.Sprintf("%s:%d: rejected (%s): %.*s", r.Source, r.Line, r.Reason, rejectWidth, r.Text))
	return err
}

type jsonRecords struct {
	*bufio.Writer
	line []byte
}

func (j *jsonRecords) Record(row *coordinator.Row) error {
	j.line = append(row.AppendJSON(j.line[:0]), '\n')
	_, err := j.Write(j.line)
	return err
}
