package format

import (
	"strings"
	"sync"

	"github.com/gangsaw/gangsaw/internal/record"
)

// reading is how a field's value becomes its standard column's.
type reading uint8

const (
	asText        reading = iota // "-" is NULL
	asMessage                    // any value, as it is
	asCount                      // a whole number
	asTime                       // a time or an epoch; or a time of day, beside a date
	asDate                       // the day that a time of day is on; or a whole time
	asLevel                      // a level's name, or bunyan's and pino's number
	asSeverity                   // syslog's number, which gives the level too
	asAddress                    // an address, perhaps with a port
	asTarget                     // path?query
	asQuery                      // perhaps with its "?"
	asRequestLine                // method, target and protocol
	asSeconds                    // this and the next three: a duration, in that unit unless it names its own
	asMillis
	asMicros
	asNanos
	asTimeTaken // W3C's: seconds if it has a fraction, but IIS writes whole milliseconds
	asSpan      // a duration only if it names its unit, as in 1.5s
)

// A dialect is a set of logging programs, each known by a field that only it writes. It settles
// names that mean different things elsewhere, such as "size" and "duration".
type dialect uint16

const (
	caddy dialect = 1 << iota
	traefik
	envoy
	bunyan
	journald
	mongodb
	postgres
	gelf
	heroku
	webRequest
	w3c
	zeek
	mysql
)

// Names are matched in lower case without anything but letters and digits, so that remote_addr,
// remoteAddr and "Remote Addr" are one.
type nameRule struct {
	col     record.Col
	reading reading
	only    dialect // if set, the rule holds in these alone
	// moved names are stored in the standard column only. Copied ones are loose or say more than
	// it can, and keep their own column too.
	moved, copied string
}

func (r nameRule) columns() uint64 {
	const target = 1<<record.Path | 1<<record.Query
	switch r.reading {
	case asTarget:
		return target
	case asRequestLine:
		return target | 1<<record.Method | 1<<record.Protocol | 1<<record.Request
	case asLevel, asSeverity:
		return 1<<record.Level | 1<<record.Severity
	default:
		return 1 << r.col
	}
}

// nameRules lists the well-known field names. Of two fields for one column, the earlier here gets
// it, and the other is stored under its own name.
func nameRules() []nameRule {
	return []nameRule{
		{record.At, asTime, 0, `time @timestamp ts t t.$date __realtime_timestamp time_iso8601 time_local
			datetime event_time log_time asctime EdgeStartTimestamp StartUTC time_utc timestamp_utc timeMillis msec
			TimeGenerated TimeCreated timereported date_and_time requestReceivedTimestamp record.time.timestamp`,
			`instant.epochSecond start_time created_at logged_at`},
		{record.At, asDate, 0, `date log_date date-local`, ""},

		{record.ClientIP, asAddress, 0, `client_ip request.client_ip remote_addr remote_ip request.remote_ip
			request.remote_addr remoteAddress req.remoteAddress httpRequest.remoteIp client.address source.ip
			sourceIPAddress c-ip ip ip_address`, ""},
		{record.ClientIP, asAddress, traefik, `ClientHost`, ""},
		{record.ClientIP, asAddress, postgres, `remote_host connection_from`, ""},
		{record.ClientIP, asAddress, zeek, "", `id.orig_h`},
		{record.ForwardedFor, asText, 0, `forwarded_for http_x_forwarded_for x_forwarded_for cs(X-Forwarded-For)
			request.headers.X-Forwarded-For req.headers.x-forwarded-for`, ""},
		{record.ForwardedFor, asText, heroku, `fwd`, ""},
		{record.UserName, asText, 0, `user_name remote_user ClientUsername cs-username c-auth-id`, `user`},
		{record.UserName, asText, postgres, `user`, ""},
		{record.UserName, asText, caddy, `user_id`, ""},
		{record.Vhost, asText, w3c, "", `x-host-header`},
		{record.Vhost, asText, zeek, `host`, ""},
		{record.Vhost, asText, 0, `vhost http_host request.host req.headers.host ClientRequestHost url.domain cs-host`, ""},
		{record.Vhost, asText, webRequest, "", `server_name`},
		{record.Vhost, asText, envoy, `authority`, ""},
		{record.Method, asText, 0, `method request_method http_method http.request.method req.method
			httpRequest.requestMethod ClientRequestMethod cs-method`, ""},
		{record.Path, asTarget, 0, `path request_uri uri req.url url.original ClientRequestURI request_path
			url.path ClientRequestPath cs-uri`, `url request_url httpRequest.requestUrl`},
		{record.Path, asText, 0, `cs-uri-stem cs-uri-path`, ""},
		{record.Query, asQuery, 0, `query_string url.query cs-uri-query`, ""},
		{record.Query, asQuery, webRequest, `args`, ""},
		{record.Protocol, asText, 0, `protocol server_protocol request.proto request_protocol httpRequest.protocol
			ClientRequestProtocol cs-version cs-protocol-version`, ""},
		{record.Request, asRequestLine, 0, `request request_line`, ""},
		{record.Status, asCount, 0, `status status_code http_status response_status res.statusCode
			http.status_code http.response.status_code httpRequest.status EdgeResponseStatus DownstreamStatus
			sc-status`, ""},
		{record.Status, asCount, webRequest, `response_code`, `response`},
		{record.Bytes, asCount, 0, `bytes body_bytes_sent bytes_sent response_size http.response.body.bytes
			http.response.bytes httpRequest.responseSize EdgeResponseBytes DownstreamContentSize sc-bytes`, ""},
		{record.Bytes, asCount, caddy, `size`, ""},
		{record.Bytes, asCount, zeek, `response_body_len`, ""},
		{record.Referrer, asText, 0, `referrer referer http_referer http_referrer request.headers.Referer
			req.headers.referer http.request.referrer httpRequest.referer ClientRequestReferer cs(Referer) cs(Referrer)`, ""},
		{record.UserAgent, asText, 0, `user_agent http_user_agent request.headers.User-Agent req.headers.user-agent
			user_agent.original httpRequest.userAgent ClientRequestUserAgent request_User-Agent cs(User-Agent)`, ""},
		{record.UserAgent, asText, webRequest, "", `agent`},

		{record.DurationMS, asMillis, 0, `duration_ms attr.durationMillis`,
			`latency_ms elapsed_ms response_time_ms request_time_ms time_taken_ms took_ms`},
		{record.DurationMS, asSeconds, 0, `request_time`, `duration_seconds duration_s`},
		{record.DurationMS, asMicros, 0, "", `duration_us`},
		{record.DurationMS, asNanos, 0, `event.duration`, `duration_ns`},
		{record.DurationMS, asSeconds, caddy | zeek, `duration`, ""},
		{record.DurationMS, asSeconds, mysql, `Query_time`, ""},
		{record.DurationMS, asTimeTaken, w3c, `time-taken`, ""},
		{record.DurationMS, asNanos, traefik, `Duration`, ""},
		{record.DurationMS, asMillis, envoy, `duration`, ""},
		{record.DurationMS, asMillis, bunyan, `responseTime latency`, ""},
		{record.DurationMS, asSpan, heroku, `service`, ""},
		{record.DurationMS, asSpan, 0, `httpRequest.latency`, `duration latency elapsed took`},

		{record.Host, asText, 0, `host hostname host.hostname s-computername`, ""},
		{record.Program, asText, 0, `program programname SYSLOG_IDENTIFIER`, `app_name service.name process.name`},
		{record.Program, asText, journald, "", `_COMM`},
		{record.Program, asText, bunyan, "", `name`},
		{record.PID, asCount, 0, `pid process_id SYSLOG_PID process.pid`, ""},
		{record.Facility, asCount, 0, `facility SYSLOG_FACILITY`, ""},
		{record.Severity, asSeverity, journald, `PRIORITY`, ""},
		{record.Severity, asSeverity, gelf, `level`, ""},
		{record.Level, asLevel, 0, `level log.level lvl level_name severity severity_text fields.level fields.lvl
			record.level.name`,
			`error_severity @l`},
		{record.Level, asLevel, mongodb, `s`, ""},
		{record.Message, asMessage, 0, `message msg short_message textPayload fields.message fields.msg RenderedMessage
			record.message`, `@m @mt MessageTemplate content log`},
	}
}

// Twins returns the other columns in which a format may store the same text as in the one called
// name, whole or as a part: user for user_name, and url and request for query.
func Twins(name string) (twins []string) {
	if name == "path" || name == "query" {
		twins = append(twins, "request")
	}
	standard := record.Standard()
	for _, rule := range nameRules() {
		if rule.col == record.At {
			continue
		}
		for field := range strings.FieldsSeq(rule.copied) {
			own := record.ColumnName(field)
			for col, c := range standard {
				switch {
				case rule.columns()&(1<<col) == 0:
				case c.Name == name:
					twins = append(twins, own, bareName(own))
				case bareName(own) == bareName(name):
					twins = append(twins, c.Name)
				}
			}
		}
	}
	return twins
}

// StandardColumn returns the column that usually takes a field of this name, such as message for msg, or "".
func StandardColumn(field string) string {
	if usual := knownNames()[bareName(record.ColumnName(field))].usual; usual != nil {
		return record.Standard()[usual.col].Name
	}
	return ""
}

// dialectSigns lists the fields that each dialect is known by.
func dialectSigns() map[dialect]string {
	return map[dialect]string{
		caddy:      `request.proto`,
		traefik:    `DownstreamStatus`,
		envoy:      `response_flags`,
		bunyan:     `v req.method res.statusCode`,
		journald:   `__REALTIME_TIMESTAMP`,
		mongodb:    `t.$date`,
		postgres:   `error_severity`,
		gelf:       `short_message`,
		w3c:        `cs-uri-stem x-edge-location`,
		zeek:       `id.orig_h`,
		heroku:     `dyno`,
		webRequest: `request request_method request_uri remote_addr remote_ip response_flags`,
	}
}

// meaning is one rule as it applies to one name.
type meaning struct {
	col     record.Col
	reading reading
	only    dialect
	copied  bool
	rank    int    // the lower wins
	columns uint64 // a bit for each column that it may fill
}

// knownName is all that the rules say of one name.
type knownName struct {
	usual     *meaning
	inDialect []*meaning
	signOf    dialect
}

// knownNames is the rules by bare name. It is built once and never changed.
var knownNames = sync.OnceValue(func() map[string]knownName {
	known, rank := map[string]knownName{}, 0
	for _, rule := range nameRules() {
		moved := strings.Fields(rule.moved)
		for i, name := range append(moved, strings.Fields(rule.copied)...) {
			rank++
			k, m := known[bareName(record.ColumnName(name))], &meaning{rule.col, rule.reading, rule.only, i >= len(moved), rank, rule.columns()}
			if rule.only == 0 {
				k.usual = m
			} else {
				k.inDialect = append(k.inDialect, m)
			}
			known[bareName(record.ColumnName(name))] = k
		}
	}
	for d, names := range dialectSigns() {
		for name := range strings.FieldsSeq(names) {
			k := known[bareName(record.ColumnName(name))]
			k.signOf |= d
			known[bareName(record.ColumnName(name))] = k
		}
	}
	return known
})

func bareName(column string) string { return strings.ReplaceAll(column, "_", "") }
