package format

import (
	"bytes"
	"errors"

	"github.com/gangsaw/gangsaw/internal/record"
)

func apacheErrorFormat() *Format {
	return &Format{
		Name:    "apache_error",
		Summary: "Apache's error log, 2.2 and 2.4",
		newParser: func(env *env) parser {
			slot := env.row.Schema().Slot
			return &apacheErrorParser{
				row: env.row, clock: newClock(env),
				module: slot("module"), thread: slot("thread"), port: slot("client_port"), code: slot("error_code"), cause: slot("cause"),
			}
		},
	}
}

type apacheErrorParser struct {
	row                               *record.Row
	clock                             *clock
	module, thread, port, code, cause record.Slot
}

var (
	errNoApacheTime  = errors.New("no time such as [Mon Mar 10 10:00:00 2025] at the start")
	errNoApacheLevel = errors.New("no level such as [error] or [core:error] after the time")
)

func (p *apacheErrorParser) parse(line []byte) error {
	row := p.row
	line = bytes.TrimPrefix(line, []byte{'['})
	if len(line) == 0 || !isLetter(line[0]) {
		return errNoApacheTime
	}
	micros, length := p.clock.leading(line)
	if length == 0 || !hasPrefix(line[length:], "] [") {
		return errNoApacheTime
	}
	row.SetInt(record.At, micros)
	name, rest, _ := cutByte(line[length+3:], ']')
	if module, level, found := cutByte(name, ':'); found {
		if name = level; len(module) > 0 {
			putUnlessDash(row, p.module, module)
		}
	}
	if !levelOfName(name).set(row) {
		return errNoApacheLevel
	}
	if rest = trimLeadingSpaces(rest); hasPrefix(rest, "[pid ") {
		var ids []byte
		ids, rest, _ = cutByte(rest[len("[pid "):], ']')
		pid, thread, found := bytes.Cut(ids, []byte(":tid "))
		if row.Set(record.PID, record.Guess(pid)); found {
			row.Put(p.thread, record.TextValue(thread))
		}
	}
	message := p.client(trimLeadingSpaces(rest))
	row.SetText(record.Message, message)
	if len(message) > 7 && hasPrefix(message, "AH") && message[7] == ':' {
		row.Put(p.code, record.TextValue(message[:7]))
	}
	if at := bytes.LastIndex(message, []byte(", referer: ")); at >= 0 {
		row.SetText(record.Referrer, message[at+len(", referer: "):])
	}
	return nil
}

// client reads "[client 192.0.2.1:4711]" and returns the message after it. Only a place in the
// source or a system error, such as "(13)Permission denied:", may come before it.
func (p *apacheErrorParser) client(text []byte) (message []byte) {
	cause, rest, found := bytes.Cut(text, []byte("[client "))
	if !found {
		cause, rest, found = bytes.Cut(text, []byte("[remote "))
	}
	client, message, closed := cutByte(rest, ']')
	if !found || !closed || len(cause) > 0 && cause[0] != '(' && !bytes.Contains(cause, []byte(".c(")) {
		return text
	}
	if cause = bytes.TrimRight(cause, ": "); len(cause) > 0 {
		p.row.Put(p.cause, record.TextValue(cause))
	}
	// 2.4 adds the port without brackets, even to an IPv6 address; 2.2 has neither port nor process.
	if colon := bytes.LastIndexByte(client, ':'); colon > 0 && p.row.Has(record.PID) && client[colon-1] != ':' {
		p.row.Put(p.port, record.Guess(client[colon+1:]))
		client = client[:colon]
	}
	p.row.SetText(record.ClientIP, client)
	return trimLeadingSpaces(message)
}
