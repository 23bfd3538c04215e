package format

import (
	"errors"

	"github.com/gangsaw/gangsaw/internal/record"
)

func squidFormat() *Format {
	return &Format{
		Name:    "squid",
		Summary: "Squid's native access log",
		newParser: func(env *env) parser {
			slot := env.row.Schema().Slot
			return &squidParser{
				row: env.row, result: slot("cache_result"), url: slot("url"), hierarchy: slot("hierarchy"),
				peer: slot("peer"), contentType: slot("content_type"), headers: slot("headers"),
			}
		},
	}
}

type squidParser struct {
	row                                                *record.Row
	result, url, hierarchy, peer, contentType, headers record.Slot
}

var (
	errNoSquidTime    = errors.New("no time in seconds since 1970 and no duration at the start")
	errNoSquidResult  = errors.New("no result such as TCP_MISS/200 and no size after the client")
	errShortSquidLine = errors.New("no method, URL, user and route such as HIER_DIRECT/192.0.2.1 after the size")
)

func (p *squidParser) parse(line []byte) error {
	row := p.row
	if !isDigit(line[0]) {
		return errNoSquidTime
	}
	var words [10][]byte
	for i := range words {
		words[i], line = nextWord(line)
	}
	at, hasTime := epochMicros(words[0])
	elapsed, hasElapsed := parseInt(words[1])
	if !hasTime || !hasElapsed {
		return errNoSquidTime
	}
	result, code, _ := cutByte(words[3], '/')
	status, hasStatus := parseInt(code)
	size, hasSize := parseInt(words[4])
	if !hasStatus && !isDash(code) || !hasSize {
		return errNoSquidResult
	}
	hierarchy, peer, hasRoute := cutByte(words[8], '/')
	if !hasRoute {
		return errShortSquidLine
	}
	row.SetInt(record.At, at)
	row.SetFloat(record.DurationMS, float64(elapsed))
	setUnlessDash(row, record.ClientIP, words[2])
	putUnlessDash(row, p.result, result)
	if hasStatus {
		row.SetInt(record.Status, status)
	}
	row.SetInt(record.Bytes, size)
	setUnlessDash(row, record.Method, words[5])
	putUnlessDash(row, p.url, words[6])
	if host, target := splitURL(words[6]); host != nil {
		row.SetText(record.Vhost, host)
		setTarget(row, target)
	} else if string(words[5]) == "CONNECT" {
		host, _ = splitPort(words[6])
		row.SetText(record.Vhost, host)
	}
	setUnlessDash(row, record.UserName, words[7])
	putUnlessDash(row, p.hierarchy, hierarchy)
	putUnlessDash(row, p.peer, peer)
	if len(words[9]) > 0 {
		putUnlessDash(row, p.contentType, words[9])
	}
	if len(line) > 0 { // log_mime_hdrs
		row.Put(p.headers, record.TextValue(line))
	}
	return nil
}
