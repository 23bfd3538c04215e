package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/gangsaw/gangsaw/internal/render"
)

// plainHandler writes a log record as one line for people: "warning: MESSAGE key=value".
type plainHandler struct {
	out    *log.Logger // It keeps the lines of concurrent callers whole.
	attrs  []string
	prefix string
}

func newLogger(w io.Writer) *slog.Logger {
	return slog.New(plainHandler{out: log.New(w, "", 0)})
}

func (plainHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h plainHandler) Handle(_ context.Context, r slog.Record) error {
	words := append([]string{r.Message}, h.attrs...)
	r.Attrs(func(attr slog.Attr) bool {
		words = append(words, h.word(attr))
		return true
	})
	label := ""
	switch {
	case r.Level >= slog.LevelError:
		label = "error: "
	case r.Level >= slog.LevelWarn:
		label = "warning: "
	}
	return h.out.Output(0, label+render.Escape(strings.Join(words, " ")))
}

func (h plainHandler) word(attr slog.Attr) string {
	value := attr.Value.Resolve().String()
	if value == "" || strings.ContainsAny(value, ` "=`) {
		value = strconv.Quote(value)
	}
	return fmt.Sprintf("%s%s=%s", h.prefix, attr.Key, value)
}

func (h plainHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs = slices.Clone(h.attrs)
	for _, attr := range attrs {
		h.attrs = append(h.attrs, h.word(attr))
	}
	return h
}

func (h plainHandler) WithGroup(name string) slog.Handler {
	h.prefix += name + "."
	return h
}
