package format

import (
	"bytes"
	"errors"
	"strings"

	"github.com/gangsaw/gangsaw/internal/record"
)

func haproxyFormat() *Format {
	return &Format{
		Name:      "haproxy",
		Summary:   "HAProxy's HTTP, TCP and default logs, with or without a syslog header",
		open:      openHAProxy,
		newParser: func(env *env) parser { return newHAProxyParser(env) },
	}
}

// openHAProxy takes the year that syslog leaves out from the first accept date.
func openHAProxy(head []byte, _ File, env *env) {
	for line := range bytes.Lines(head[:linesEnd(head, 0, 200)]) {
		_, accepted, _ := bytes.Cut(line, []byte(" ["))
		if s, length := scanStamp(accepted); length > 0 && s.year > 0 {
			env.context.Date = s.year*10000 + s.month*100 + s.day
			return
		}
	}
}

type haproxyParser struct {
	row    *record.Row
	syslog *syslogParser
	// accepts reads the accept date of a line that has another time too.
	accepts *clock

	port, frontend, tls, backend, server, state, destination, mode, rest record.Slot
	cookies, headers, timers, connections, queues                        []record.Slot
	isHAProxy                                                            bool
}

func newHAProxyParser(env *env) *haproxyParser {
	slot := env.row.Schema().Slot
	slots := func(names string) (all []record.Slot) {
		for name := range strings.FieldsSeq(names) {
			all = append(all, slot(name))
		}
		return all
	}
	return &haproxyParser{
		row: env.row, syslog: newSyslogParser(env), accepts: &clock{context: &Context{Neighbours: true}, zone: env.zone},
		port: slot("client_port"), frontend: slot("frontend"), tls: slot("tls"), backend: slot("backend"), server: slot("server"),
		state: slot("termination_state"), destination: slot("destination"), mode: slot("mode"), rest: slot("trailing_fields"),
		cookies: slots("request_cookie response_cookie"), headers: slots("request_headers response_headers"),
		timers:      slots("request_ms queue_ms connect_ms response_ms"),
		connections: slots("active_connections frontend_connections backend_connections server_connections retries"),
		queues:      slots("server_queue backend_queue"),
	}
}

func (p *haproxyParser) typical() bool { return p.isHAProxy }

var errNotHAProxy = errors.New("neither a syslog header nor a client and accept date such as 192.0.2.1:4711 [10/Mar/2025:10:00:00.000]")

func (p *haproxyParser) parse(line []byte) error {
	row := p.row
	text := line
	err := p.syslog.parse(line)
	if err == nil {
		if text = nil; row.Has(record.Message) {
			text = row.Text(record.Message)
		}
	} else if errors.Is(err, errIgnored) {
		return err
	}
	p.isHAProxy = p.connection(text) || p.connect(text)
	switch {
	case p.isHAProxy:
	case err == nil:
		p.isHAProxy = row.Has(record.Program) && hasPrefix(row.Text(record.Program), "haproxy")
	default: // On standard output, HAProxy's own messages look like "[WARNING] (8) : ...".
		w := readWord(line, 0)
		if row.Reset(); !w.bracketed || !levelOfName(w.text).set(row) {
			return errNotHAProxy
		}
		row.SetText(record.Message, line[w.next:])
	}
	return nil
}

// client reads an address and port, which HAProxy joins without brackets.
func (p *haproxyParser) client(text []byte) {
	colon := bytes.LastIndexByte(text, ':')
	p.row.SetText(record.ClientIP, text[:colon])
	p.row.Put(p.port, record.Guess(text[colon+1:]))
}

// connect reads "Connect from 192.0.2.1:4711 to 192.0.2.2:80 (www/HTTP)".
func (p *haproxyParser) connect(text []byte) bool {
	text, ok := bytes.CutPrefix(text, []byte("Connect from "))
	client, text, _ := bytes.Cut(text, []byte(" to "))
	destination, text, _ := bytes.Cut(text, []byte(" ("))
	frontend, mode, found := cutByte(text, '/')
	if !ok || !found || bytes.IndexByte(client, ':') < 0 {
		return false
	}
	p.client(client)
	p.row.Put(p.destination, record.TextValue(destination))
	p.row.Put(p.frontend, record.TextValue(frontend))
	p.row.Put(p.mode, record.TextValue(bytes.TrimSuffix(mode, []byte{')'})))
	return true
}

// connection reads a line that begins with client and accept date. If no timers follow, as after a
// failed handshake, the rest is its message.
func (p *haproxyParser) connection(text []byte) bool {
	client, text := nextWord(text)
	if !hasPrefix(text, "[") || bytes.IndexByte(client, ':') < 0 {
		return false
	}
	clock := p.syslog.clock
	if p.row.Has(record.At) {
		// In the repeated hour of autumn, take the later reading unless it is after the line was logged.
		clock = p.accepts
		clock.context.Autumn = p.row.Int(record.At) - 3599*microsPerSecond + autumnDisorder
	}
	var s stamp
	length := clock.scan(text[1:], &s)
	if length == 0 || s.year == 0 || !hasPrefix(text[1+length:], "] ") {
		return false
	}
	p.row.SetInt(record.At, clock.resolve(&s, text[1:1+length]))
	p.client(client)
	if text = text[length+3:]; p.session(text) {
		p.row.Clear(record.Message)
	} else {
		p.row.SetText(record.Message, text)
	}
	return true
}

// session reads the rest of an HTTP log, which has five timers, or a TCP log, which has three.
func (p *haproxyParser) session(text []byte) bool {
	row := p.row
	var frontend, route, timers, status, size, state, connections, queues []byte
	var cookies [2][]byte
	frontend, text = nextWord(text)
	route, text = nextWord(text)
	timers, text = nextWord(text)
	timerSlots := p.timers[1:3]
	http := bytes.Count(timers, []byte{'/'}) == 4
	if http {
		timerSlots = p.timers
		status, text = nextWord(text)
	}
	size, text = nextWord(text)
	if http {
		cookies[0], text = nextWord(text)
		cookies[1], text = nextWord(text)
	}
	state, text = nextWord(text)
	connections, text = nextWord(text)
	queues, text = nextWord(text)
	backend, server, routed := cutByte(route, '/')
	sent, sized := parseInt(withoutPlus(size))
	if !routed || !sized || !areCounts(timers, len(timerSlots)+1) || !areCounts(connections, 5) || !areCounts(queues, 2) || http && !isNumber(status) {
		return false
	}
	frontend, secure := bytes.CutSuffix(frontend, []byte{'~'})
	row.Put(p.frontend, record.TextValue(frontend))
	row.Put(p.tls, record.BoolValue(secure))
	row.Put(p.backend, record.TextValue(backend))
	row.Put(p.server, record.TextValue(server))
	if total, _ := parseInt(withoutPlus(p.putCounts(timerSlots, timers))); total >= 0 {
		row.SetFloat(record.DurationMS, float64(total))
	}
	if code, _ := parseInt(status); http && code >= 0 {
		row.SetInt(record.Status, code)
	}
	row.SetInt(record.Bytes, sent)
	row.Put(p.state, record.TextValue(state))
	p.putCounts(p.connections, connections)
	p.putCounts(p.queues, queues)
	if http {
		putUnlessDash(row, p.cookies[0], cookies[0])
		putUnlessDash(row, p.cookies[1], cookies[1])
		text = p.request(text)
	}
	if len(text) > 0 {
		row.Put(p.rest, record.TextValue(text))
	}
	return true
}

// request reads the captured headers and the request line, which may be cut off, and returns the rest.
func (p *haproxyParser) request(text []byte) []byte {
	for i := 0; i < len(p.headers) && hasPrefix(text, "{"); i++ {
		var captured []byte
		if captured, text, _ = cutByte(text[1:], '}'); len(captured) > 0 {
			p.row.Put(p.headers[i], record.TextValue(p.unescape(captured)))
		}
		text = trimLeadingSpaces(text)
	}
	if !hasPrefix(text, `"`) {
		return text
	}
	request, text := quotedField(text[1:], false)
	setRequest(p.row, p.unescape(request), request)
	// Of HTTP/2, the whole URL is logged.
	if host, path := splitURL(p.row.Get(record.Path).Text); host != nil {
		p.row.SetText(record.Vhost, host)
		p.row.SetText(record.Path, path)
	}
	return trimLeadingSpaces(text)
}

// unescape undoes "#22" and the like, where they stand for one of the characters that HAProxy's syntax uses.
func (p *haproxyParser) unescape(text []byte) []byte {
	if bytes.IndexByte(text, '#') < 0 {
		return text
	}
	plain := p.row.Scratch(len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '#' && i+2 < len(text) {
			if which := strings.Index("#22#23#7B#7D", record.View(text[i:i+3])); which >= 0 {
				c, i = `"#{}`[which/3], i+2
			}
		}
		plain = append(plain, c)
	}
	return plain
}

// withoutPlus drops the sign that marks a figure logged before the end (option logasap), or a redispatch.
func withoutPlus(text []byte) []byte { return bytes.TrimPrefix(text, []byte{'+'}) }

func areCounts(text []byte, want int) bool {
	for more := true; more; want-- {
		var count []byte
		if count, text, more = cutByte(text, '/'); !isNumber(withoutPlus(count)) {
			return false
		}
	}
	return want == 0
}

// putCounts stores figures parted by slashes, and returns those left over. -1 is a step never reached.
func (p *haproxyParser) putCounts(slots []record.Slot, text []byte) []byte {
	for _, slot := range slots {
		var count []byte
		count, text, _ = cutByte(text, '/')
		if n, _ := parseInt(withoutPlus(count)); n >= 0 {
			p.row.Put(slot, record.IntValue(n))
		}
	}
	return text
}
