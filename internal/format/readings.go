package format

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"

	"github.com/gangsaw/gangsaw/internal/record"
)

// grant fills the claimed column, if it is free and the value suits it. It reports whether the row
// now holds all that the value said; if not, the caller stores the value under its own name.
func (n *namedFields) grant(c *claim) bool {
	row, col, reading, text := n.row, c.meaning.col, c.meaning.reading, c.value.Text
	switch {
	case reading == asDate && n.dateUsed:
		return n.dateJoined && bytes.Equal(text, n.date)
	case reading == asMessage:
		if c.value.Type == record.JSON && n.dialects&journald != 0 {
			c.value = journalBytes(row, c.value)
		}
		return !row.Has(col) && row.Set(col, c.value)
	case c.value.Type == record.Bool:
		return false
	case len(text) == 0 || isDash(text):
		return true
	case row.Has(col):
		return false
	case c.value.Type == record.JSON:
		if text = soleString(text); text == nil || reading != asText {
			return false
		}
	}
	switch reading {
	case asText:
		row.SetText(col, text)
		return true
	case asCount:
		count, ok := c.value.Num, c.value.Type == record.Int
		if !ok && col == record.Bytes {
			text = withoutThousandsCommas(row, text)
		}
		if !ok {
			// CloudFront has the status 000, and a pass through pandas makes 200.0 of 200. 1.000 may be a thousand.
			whole, fraction, _ := cutByte(text, '.')
			count, ok = parseInt(whole)
			ok = ok && len(fraction) != 3 && len(bytes.TrimLeft(fraction, "0")) == 0
		}
		if ok {
			row.SetInt(col, count)
		}
		return ok
	case asTime, asDate:
		return n.setTime(text, reading == asTime)
	case asLevel:
		return setLevel(row, text, c.field.slot.Own == record.Severity)
	case asSeverity:
		return setSeverity(row, text)
	case asAddress:
		return setClientAndPort(row, n.port, text)
	case asTarget:
		return addTarget(row, text, c.field.slot.Own != record.Path)
	case asQuery:
		row.SetText(col, bytes.TrimPrefix(text, []byte{'?'}))
		return true
	case asRequestLine:
		addRequest(row, text)
		return true
	default:
		return setDuration(row, c.value, reading)
	}
}

// withoutThousandsCommas makes 1234 of "1,234", and leaves any other use of commas as it is.
func withoutThousandsCommas(row *record.Row, text []byte) []byte {
	digits := row.Scratch(len(text))
	for i, c := range text {
		if marksThousands := (len(text)-i)%4 == 0; marksThousands != (c == ',') {
			return text
		} else if !marksThousands {
			digits = append(digits, c)
		}
	}
	return digits
}

// journalBytes makes text of the array of numbers that journalctl writes for a message with colour
// codes or other control characters.
func journalBytes(row *record.Row, array record.Value) record.Value {
	text := row.Scratch(len(array.Text) / 2)
	for number := range bytes.SplitSeq(bytes.Trim(array.Text, "[]"), []byte{','}) {
		n, ok := parseInt(trimSpaces(number))
		if !ok || n < 0 || n > math.MaxUint8 {
			return array
		}
		text = append(text, byte(n))
	}
	return record.TextValue(stripColours(row, text))
}

// soleString returns the member of a JSON array such as ["curl/8.5"], which is how Caddy writes a
// header. It returns nil for any other value, and if the string has escapes.
func soleString(array []byte) []byte {
	if !hasPrefix(array, `["`) || plainEnd(array, 2) != len(array)-2 {
		return nil
	}
	return array[2 : len(array)-2]
}

// setTime reads a time. One that has no date may take it from the entry's date field.
func (n *namedFields) setTime(text []byte, mayJoinDate bool) bool {
	at, ok := n.readTime(text)
	if !ok && mayJoinDate && n.date != nil && !n.dateUsed {
		text = joinBySpace(n.row, n.date, text)
		at, ok = n.readTime(text)
		n.dateUsed, n.dateJoined = true, ok
	}
	if ok {
		n.row.SetInt(record.At, at)
	} else if seen := &n.clock.seen; seen.unreadText == "" {
		seen.unreadText = string(text)
	}
	return ok
}

func (n *namedFields) readTime(text []byte) (micros int64, ok bool) {
	if n.layout != "" {
		var s stamp
		if n.layout.scan(text, &s) == len(text) {
			return n.clock.resolve(&s, text), true
		}
	}
	return n.clock.whole(text)
}

func joinBySpace(row *record.Row, first, second []byte) []byte {
	return append(append(append(row.Scratch(len(first)+1+len(second)), first...), ' '), second...)
}

// setLevel reads a level. Numbers below 10 run one way in syslog and the other in Nextcloud and
// Zap, so they count only in a field called severity.
func setLevel(row *record.Row, text []byte, calledSeverity bool) bool {
	n, numbered := parseInt(text)
	switch {
	case numbered && n < 10:
		return calledSeverity && setSeverity(row, text)
	case numbered:
		return levelOfNumber(n).set(row) && n%10 == 0
	case string(text) == "LOG": // PostgreSQL's
		return levelInfo.set(row)
	case len(text) == 2 && text[0] == 'D' && isDigit(text[1]): // MongoDB's
		return levelDebug.set(row)
	default:
		return levelOf(text).set(row)
	}
}

func setSeverity(row *record.Row, text []byte) bool {
	n, ok := parseInt(text)
	if !ok || n < 0 || n > 7 || row.Has(record.Severity) {
		return false
	}
	row.SetInt(record.Severity, n)
	if !row.Has(record.Level) {
		levelOfNumber(n).set(row)
	}
	return true
}

// setClientAndPort reads an address, an address and port, or a list of addresses.
func setClientAndPort(row *record.Row, portSlot record.Slot, text []byte) bool {
	if isShortAndBare(text) {
		row.SetText(record.ClientIP, text)
		return true
	}
	if bytes.IndexByte(text, ',') >= 0 {
		free := !row.Has(record.ForwardedFor)
		if free {
			setClients(row, text)
		}
		return free
	}
	address, port := splitPort(text)
	setUnlessDash(row, record.ClientIP, address)
	if port != nil {
		row.Put(portSlot, record.Guess(port))
	}
	return true
}

// isShortAndBare holds for text of the length of most IPv4 addresses that has no comma and no colon.
func isShortAndBare(text []byte) bool {
	if len(text) < 8 || len(text) > 16 {
		return false
	}
	const ones = 0x0101010101010101
	either := func(word uint64) uint64 { return ((word ^ ','*ones) - ones) | ((word ^ ':'*ones) - ones) }
	return (either(binary.LittleEndian.Uint64(text))|either(binary.LittleEndian.Uint64(text[len(text)-8:])))&(0x80*ones) == 0
}

// addTarget fills path and query from a target, or from a whole URL if that may be one. It reports
// whether they hold all of it.
func addTarget(row *record.Row, target []byte, mayBeURL bool) bool {
	complete := target[0] == '/'
	if !complete {
		var host []byte
		if host, target = splitURL(target); host == nil || !mayBeURL {
			return false
		}
	}
	path, query, found := cutByte(target, '?')
	row.SetText(record.Path, path)
	if found && row.Has(record.Query) {
		return complete && bytes.Equal(query, row.Text(record.Query))
	}
	if found {
		row.SetText(record.Query, query)
	}
	return complete
}

// splitURL parts "https://host:port/path?query" before its path. Host is nil if url is no such thing.
func splitURL(url []byte) (host, target []byte) {
	scheme, rest, _ := bytes.Cut(url, []byte("://"))
	switch string(scheme) {
	case "http", "https", "ws", "wss":
		if end := bytes.IndexAny(rest, "/?"); end > 0 {
			return rest[:end], rest[end:]
		}
	}
	return nil, url
}

// addRequest fills from a request line the columns that no field of their own has. If the two
// disagree, the line is kept too.
func addRequest(row *record.Row, line []byte) {
	parts := [...]record.Col{record.Method, record.Path, record.Query, record.Protocol}
	var stated [len(parts)]record.Value
	for i, c := range parts {
		stated[i] = row.Get(c)
	}
	setRequest(row, line, line)
	for i, c := range parts {
		if stated[i].Type != record.Null && !bytes.Equal(stated[i].Text, row.Text(c)) {
			row.SetText(c, stated[i].Text)
			row.SetText(record.Request, line)
		}
	}
}

// setDuration fills duration_ms from a number in the given unit, or from text such as 1.5s.
func setDuration(row *record.Row, v record.Value, unit reading) bool {
	if v.Type == record.Text {
		if v = record.Guess(plainAmount(row, v.Text)); v.Type == record.Text {
			return setSpan(row, v.Text)
		}
	}
	var amount float64
	switch {
	case unit == asSpan:
		return false
	case unit == asMillis, unit == asTimeTaken && v.Type == record.Int:
		return row.Set(record.DurationMS, v)
	case v.Type == record.Int:
		amount = float64(v.Num)
	case v.Type == record.Float:
		amount = v.Float()
	default:
		return false
	}
	switch unit {
	case asSeconds, asTimeTaken:
		amount = secondsToMillis(amount)
	case asMicros:
		amount /= 1e3
	default:
		amount /= 1e6
	}
	row.SetFloat(record.DurationMS, amount)
	return true
}

// plainAmount makes 1.5 of "1,5" and 1.5ms of "1.5 ms". A comma before three digits may mark
// thousands, and stays.
func plainAmount(row *record.Row, text []byte) []byte {
	if bytes.IndexByte(text, ',') < 0 && bytes.IndexByte(text, ' ') < 0 {
		return text
	}
	amount, unit, _ := cutByte(text, ' ')
	plain := append(append(row.Scratch(len(text)), amount...), unit...)
	if comma := bytes.IndexByte(amount, ','); comma >= 0 && (len(amount)-comma != len(",000") || hasPrefix(amount, "0,")) {
		plain[comma] = '.'
	}
	if len(unit) > 0 && isDigit(unit[0]) {
		return text
	}
	return plain
}

// secondsToMillis rounds to nanoseconds, so that 0.017 gives 17 and not 17.000000000000004.
func secondsToMillis(seconds float64) float64 { return math.Round(seconds*1e9) / 1e6 }

func setSpan(row *record.Row, text []byte) bool {
	// The parser allocates its errors, so most other text never reaches it.
	if len(text) < 2 || !isDigit(text[0]) || text[len(text)-1] != 's' {
		return false
	}
	span, err := time.ParseDuration(record.View(text))
	if err == nil {
		row.SetFloat(record.DurationMS, float64(span)/1e6)
	}
	return err == nil
}
