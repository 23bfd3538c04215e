package format

import (
	"bytes"
	"errors"

	"github.com/gangsaw/gangsaw/internal/record"
)

func nginxErrorFormat() *Format {
	return &Format{
		Name:    "nginx_error",
		Summary: "nginx's error log",
		newParser: func(env *env) parser {
			slot := env.row.Schema().Slot
			return &nginxErrorParser{
				// What a FastCGI program writes is logged with its newlines.
				lineGrouper: lineGrouper{starts: func(line []byte) bool { return len(line) > 4 && line[4] == '/' && isStamp(line) }},
				row:         env.row, clock: newClock(env),
				thread: slot("thread"), connection: slot("connection"),
			}
		},
	}
}

type nginxErrorParser struct {
	lineGrouper
	row                *record.Row
	clock              *clock
	thread, connection record.Slot
	others             slotsByName
}

var errNoNginxHeader = errors.New("the line does not begin like 2025/03/10 10:00:00 [error] 812#812")

func (p *nginxErrorParser) parse(entry []byte) error {
	row := p.row
	micros, length := p.clock.leading(entry)
	if length == 0 || !hasPrefix(entry[length:], " [") {
		return errNoNginxHeader
	}
	name, rest, _ := cutByte(entry[length+2:], ']')
	process, rest, _ := cutByte(trimLeadingSpaces(rest), '#')
	thread, message, _ := cutByte(rest, ':')
	pid, ok := parseInt(process)
	if !ok || !isNumber(thread) || !levelOfName(name).set(row) {
		return errNoNginxHeader
	}
	row.SetInt(record.At, micros)
	row.SetInt(record.PID, pid)
	row.Put(p.thread, record.TextValue(thread))
	message = trimLeadingSpaces(message)
	if connection, rest := nextWord(message); hasPrefix(connection, "*") && isNumber(connection[1:]) {
		row.Put(p.connection, record.Guess(connection[1:]))
		message = rest
	}
	row.SetText(record.Message, message)
	if at := bytes.Index(message, []byte(", client: ")); at >= 0 {
		p.requestFields(message[at:])
	}
	return nil
}

// requestFields reads `, client: 192.0.2.1, server: _, request: "GET / HTTP/1.1"`. It stays in the message too.
func (p *nginxErrorParser) requestFields(text []byte) {
	row := p.row
	for hasPrefix(text, ", ") {
		name, value, found := bytes.Cut(text[2:], []byte(": "))
		if !found || bytes.IndexByte(name, ' ') >= 0 {
			return
		}
		if text = nil; hasPrefix(value, `"`) {
			if end := bytes.Index(value[1:], []byte(`", `)); end >= 0 {
				value, text = value[:end+2], value[end+2:]
			}
			value = bytes.TrimSuffix(value[1:], []byte{'"'})
		} else if end := bytes.IndexByte(value, ','); end >= 0 {
			value, text = value[:end], value[end:]
		}
		switch string(name) {
		case "client":
			row.SetText(record.ClientIP, value)
		case "request":
			setRequest(row, value, value)
		case "host":
			row.SetText(record.Vhost, value)
		case "referrer":
			row.SetText(record.Referrer, value)
		case "server", "upstream", "subrequest":
			row.Put(p.others.slot(row, name), record.TextValue(value))
		}
	}
}
