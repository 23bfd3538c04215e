package format

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/gangsaw/gangsaw/internal/record"
)

func combinedFormat() *Format {
	return &Format{
		Name:      "combined",
		Aliases:   []string{"apache_combined", "vhost_combined", "nginx"},
		Summary:   "Apache and nginx access logs with referrer and user agent",
		newParser: func(env *env) parser { return combinedParser{newAccessParser(env)} },
	}
}

func commonFormat() *Format {
	return &Format{
		Name:      "common",
		Aliases:   []string{"apache_common", "clf"},
		Summary:   "access logs in the Common Log Format",
		newParser: func(env *env) parser { return newAccessParser(env) },
	}
}

// combinedParser differs from that of common only in detection: servers mix the two in one file.
type combinedParser struct{ *accessParser }

func (p combinedParser) typical() bool { return p.quotedTail }

type accessParser struct {
	row                     *record.Row
	clock                   *clock
	marks                   *marks
	ident, serverPort, peer record.Slot
	trailing                []record.Slot
	named                   slotsByName
	quotedTail              bool
}

func newAccessParser(env *env) *accessParser {
	schema := env.row.Schema()
	return &accessParser{
		row: env.row, clock: newClock(env), marks: env.marks,
		ident: schema.Slot("ident"), serverPort: schema.Slot("server_port"), peer: schema.Slot("peer_ip"),
	}
}

var (
	errNoAccessTime = errors.New("no time such as [10/Mar/2025:10:00:00 +0000] after client, identity and user")
	errNoRequest    = errors.New("no quoted request after the time")
	errNoStatus     = errors.New("no status and size after the request")
	errNoClient     = errors.New("no client, identity and user before the time")
)

func (p *accessParser) parse(line []byte) error {
	row := p.row
	if p.marks.covers(line) && p.marks.plain {
		if p.parseUsual(line) {
			return nil
		}
		row.Reset()
	}
	who, rest, ok := p.time(line)
	if !ok {
		return errNoAccessTime
	}
	escapes, usual := bytes.IndexByte(rest, '\\') >= 0, hasPrefix(rest, `] "`)
	var request, tail []byte
	if ok = usual; ok {
		request, tail, ok = p.requestAndStatus(rest[3:], escapes)
	}
	if !ok {
		switch request, tail, ok = p.looseRequestAndStatus(rest); {
		case !ok && usual:
			return errNoStatus
		case !ok:
			return errNoRequest
		case !usual:
			at, _ := p.clock.leading(line[len(who)+1:])
			row.SetInt(record.At, at)
		}
	}
	if escapes {
		setRequest(row, unescape(row, request), request)
	} else {
		setRequest(row, request, request)
	}
	if !p.client(who) {
		return errNoClient
	}
	p.tail(tail, escapes, 0)
	return nil
}

// client reads all that comes before the time.
func (p *accessParser) client(who []byte) bool {
	if client := len(who) - len(" - - "); client > 0 && string(who[client:]) == " - - " && bytes.IndexByte(who, ' ') == client {
		setClients(p.row, who[:client])
		return true
	}
	return p.who(trimSpaces(who))
}

// time finds the bracketed time, and returns what lies before and after it. A user name, which
// any visitor can choose, may look like a time too, but no request follows it.
func (p *accessParser) time(line []byte) (before, after []byte, ok bool) {
	for from := 0; ; {
		i := bytes.IndexByte(line[from:], '[')
		if i < 0 {
			return before, after, ok
		}
		from += i + 1
		var s stamp
		if length := p.clock.scan(line[from:], &s); length > 0 {
			before, after, ok = line[:from-1], line[from+length:], true
			if hasPrefix(after, `] "`) {
				p.row.SetInt(record.At, p.clock.resolveLeading(&s, line[from:], length))
				return before, after, true
			}
		}
	}
}

// requestAndStatus reads `request" 200 512`. Old servers escape nothing, so a quote that no status
// follows is part of the request.
func (p *accessParser) requestAndStatus(text []byte, escapes bool) (request, tail []byte, ok bool) {
	for from := 0; ; {
		quote := nextQuote(text[from:], escapes)
		if quote < 0 {
			if !escapes {
				return nil, nil, false
			}
			from, escapes = 0, false
			continue
		}
		from += quote + 1
		if tail, ok = p.statusAndSize(text[from:]); ok {
			return text[:from-1], tail, true
		}
	}
}

// looseRequestAndStatus reads what follows the time in formats that were edited by hand: more
// spaces, a host before the request, no quotes around it, or quotes around the numbers.
func (p *accessParser) looseRequestAndStatus(text []byte) (request, tail []byte, ok bool) {
	if text, ok = bytes.CutPrefix(text, []byte("] ")); !ok {
		return nil, nil, false
	}
	text = trimLeadingSpaces(text)
	first, rest := nextWord(text)
	if hasPrefix(rest, `"`) && first[0] != '"' && bytes.IndexByte(first, '.') > 0 && !isAddress(first) {
		p.row.SetText(record.Vhost, first)
		text = rest
	}
	if hasPrefix(text, `"`) {
		request, rest = quotedField(text[1:], true)
	} else {
		var protocol []byte
		_, rest = nextWord(rest)
		if protocol, rest = nextWord(rest); !isProtocol(protocol) {
			return nil, nil, false
		}
		request = trimSpaces(text[:len(text)-len(rest)])
	}
	numbers := p.row.Scratch(len(rest) + 2)
	for range 2 {
		var number []byte
		number, rest = nextWord(trimLeadingSpaces(rest))
		numbers = append(append(numbers, ' '), bytes.Trim(number, `"`)...)
	}
	_, ok = p.statusAndSize(numbers)
	return request, rest, ok
}

func nextQuote(text []byte, escapes bool) int {
	if escapes {
		return closingQuote(text)
	}
	return bytes.IndexByte(text, '"')
}

func (p *accessParser) statusAndSize(text []byte) (tail []byte, ok bool) {
	status, text, ok := spacedCount(text)
	if !ok || status > 999 {
		return nil, false
	}
	size, text, ok := spacedCount(text)
	if !ok || len(text) > 0 && text[0] != ' ' && text[0] != '\t' {
		return nil, false
	}
	if status >= 0 {
		p.row.SetInt(record.Status, status)
	}
	if size >= 0 {
		p.row.SetInt(record.Bytes, size)
	}
	return text, true
}

// spacedCount reads a space and then digits, or a dash, which gives -1.
func spacedCount(text []byte) (count int64, rest []byte, ok bool) {
	if len(text) < 2 || text[0] != ' ' {
		return 0, nil, false
	}
	if text[1] == '-' {
		return -1, text[2:], true
	}
	count, digits := leadingNumber(text[1:])
	return count, text[1+digits:], digits > 0 && digits < 19
}

// who reads [vhost] clients identity user.
func (p *accessParser) who(text []byte) bool {
	row := p.row
	first, rest := clientList(text)
	if hasPrefix(rest, "| ") { // docker compose logs
		row.Put(p.named.slot(row, []byte("container")), record.TextValue(first))
		first, rest = clientList(rest[len("| "):])
	}
	second, afterSecond := clientList(rest)
	// Only the user can hold spaces, so with four words or more the second tells what the first is.
	if address, _ := splitPort(second); bytes.IndexByte(afterSecond, ' ') >= 0 && (isAddress(address) || isList(second) || hasPrefix(afterSecond, "- ")) {
		host, port := splitPort(first)
		switch {
		case isList(first) || isDash(first) || port == nil && isAddress(first):
			// X-Forwarded-For, and then the proxy that sent it.
			if !isDash(first) {
				row.SetText(record.ForwardedFor, first)
				setClients(row, first)
			}
			if row.Has(record.ClientIP) {
				putUnlessDash(row, p.peer, second)
			} else {
				setClients(row, second)
			}
		default:
			row.SetText(record.Vhost, host)
			if port != nil {
				row.Put(p.serverPort, record.Guess(port))
			}
			setClients(row, second)
		}
		second, afterSecond = clientList(afterSecond)
	} else {
		setClients(row, first)
	}
	if end := bytes.Index(afterSecond, []byte("] - ")); end > 0 && afterSecond[0] == '[' && holdsAddress(afterSecond[1:end]) {
		row.SetText(record.ForwardedFor, afterSecond[1:end]) // ingress-nginx once wrote "client - [list] - user".
		afterSecond = afterSecond[end+len("] - "):]
	}
	// More words than a user's name has: this is some other log that quotes a request.
	if len(afterSecond) == 0 || bytes.Count(afterSecond, []byte{' '}) > 2 && !isDash(second) || isStamp(text) {
		return false
	}
	if bytes.IndexByte(second, '.') >= 0 && !row.Has(record.Vhost) {
		row.SetText(record.Vhost, second) // lighttpd puts it in the place of the identity
	} else {
		putUnlessDash(row, p.ident, second)
	}
	if string(afterSecond) == `""` {
		afterSecond = afterSecond[:0]
	}
	setUnlessDash(row, record.UserName, unescape(row, afterSecond))
	return true
}

func isList(text []byte) bool { return bytes.IndexByte(text, ',') >= 0 }

func isStamp(text []byte) bool {
	_, length := scanStamp(text)
	return length > 0
}

// clientList reads a word, a quoted string, or words joined by ", ".
func clientList(text []byte) (list, rest []byte) {
	if len(text) > 2 && text[0] == '"' && text[1] != '"' {
		if list, rest, ok := cutByte(text[1:], '"'); ok {
			return list, trimLeadingSpaces(rest)
		}
	}
	for end := 1; end < len(text); end++ {
		if text[end] == ' ' && text[end-1] != ',' {
			return text[:end], trimLeadingSpaces(text[end:])
		}
	}
	return text, nil
}

// tail reads what follows the size and that many quoted fields. The first two are referrer and user agent.
func (p *accessParser) tail(text []byte, escapes bool, quotedFields int) {
	row, others := p.row, 0
	for text = trimLeadingSpaces(text); len(text) > 0; text = trimLeadingSpaces(text) {
		var name, value []byte
		if text[0] != '"' {
			name, text = fieldName(text)
		}
		quoted := len(text) > 0 && text[0] == '"'
		if quoted {
			if value, text = quotedField(text[1:], escapes); escapes {
				value = unescape(row, value)
			}
		} else {
			value, text, _ = cutByte(text, ' ')
		}
		if quoted && name == nil {
			quotedFields++
		}
		switch {
		case name != nil:
			putUnlessDash(row, p.named.slot(row, name), value)
		case quoted && quotedFields == 1:
			setUnlessDash(row, record.Referrer, value)
		case quoted && quotedFields == 2:
			setUnlessDash(row, record.UserAgent, value)
		case quoted && quotedFields == 3 && others == 0 && !row.Has(record.ForwardedFor) && holdsAddress(value):
			row.SetText(record.ForwardedFor, value) // as in the nginx.conf that nginx ships
			others++
		default:
			putUnlessDash(row, p.trailingSlot(others), value)
			others++
		}
	}
	p.quotedTail = quotedFields >= 2
}

// quotedField reads up to a quote that ends a word, or to the end of a line that was cut off.
func quotedField(text []byte, escapes bool) (value, rest []byte) {
	for from := 0; ; {
		quote := nextQuote(text[from:], escapes)
		if quote < 0 {
			return text, nil
		}
		if from += quote + 1; from == len(text) || text[from] == ' ' || text[from] == '\t' {
			return text[:from-1], text[from:]
		}
	}
}

// fieldName takes "name=" off text, if that is how it begins.
func fieldName(text []byte) (name, rest []byte) {
	for i, c := range text {
		if c == '=' && i > 0 {
			return text[:i], text[i+1:]
		}
		if !isLetter(c) && c != '_' && (i == 0 || !isDigit(c) && c != '-') {
			break
		}
	}
	return nil, text
}

func holdsAddress(list []byte) bool {
	first, _, _ := cutByte(list, ',')
	first, _ = splitPort(first)
	return isAddress(first) || string(first) == "unknown"
}

// maxTrailingFields bounds the names made for unnamed fields; further ones share the last.
const maxTrailingFields = 64

func (p *accessParser) trailingSlot(i int) record.Slot {
	for i = min(i, maxTrailingFields-1); len(p.trailing) <= i; {
		p.trailing = append(p.trailing, p.row.Schema().Slot("field_"+strconv.Itoa(len(p.trailing)+1)))
	}
	return p.trailing[i]
}
