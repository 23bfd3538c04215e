package test

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"
)

// truth is one file's totals in ../shared/logs/TRUTH.json, which scripts counted without gangsaw.
type truth struct {
	Lines    int64 `json:"lines"`
	Entries  int64 `json:"entries"`
	Joined   int64 `json:"entries_after_joining_partials"`
	Unparsed int64 `json:"unparsed_lines"`

	First      string `json:"min_ts"`
	Last       string `json:"max_ts"`
	FirstLocal string `json:"min_local"`
	LastLocal  string `json:"max_local"`

	Status       map[string]int64 `json:"status"`
	JSONStatus   map[string]int64 `json:"count_by_status"`
	Severity     map[string]int64 `json:"count_by_error_severity"`
	Stream       map[string]int64 `json:"count_by_stream"`
	Bytes        *int64           `json:"bytes_sum"`
	QuerySeconds string           `json:"query_time_sum"`
}

// corrections lists where the scripts' method, and not the log, gives the figure.
func corrections() map[string]func(*truth) {
	return map[string]func(*truth){
		// Line 4 has no "\n" at the end of its text, which is how Docker marks a split line. The script joins none.
		"docker/filebeat_docker_multiline.log": func(t *truth) { t.Entries, t.Stream["stdout"] = 4, 4 },
		// The script takes only HTTP requests. Three "Proxy started" lines and a failed handshake are records too.
		"haproxy/lnav_haproxy.0.log": func(t *truth) {
			t.Entries, t.Unparsed, t.First, t.FirstLocal = 17, 0, "", "02-25 16:19:38"
		},
		// Line 1 is syslog too, as RFC 3164 writes it: "Jan 10 18:33:00". Its year is the file's, so it is the latest.
		"syslog5424/s4_pfsense_system.log": func(t *truth) {
			t.Entries, t.Unparsed, t.Last, t.LastLocal = 14, 0, "", "01-10 18:33:00"
		},
		// Line 97 lacks only its opening bracket.
		"web_error/rootly_apache_error.log": func(t *truth) { t.Entries, t.Unparsed = 19524, 0 },
		// The script reads only SET timestamp. The first entry has none, but has "# Time: 071218 11:48:27".
		"mysql_slow/percona_slow002.log": func(t *truth) { t.First = "2007-12-18T11:48:27Z" },
	}
}

func TestRealLogsGiveTheirTotalsWithNoFormatNamed(t *testing.T) {
	t.Parallel()
	var truths map[string]truth
	must(t, json.Unmarshal([]byte(readFile(t, sharedLog(t, "TRUTH.json"))), &truths))
	delete(truths, "_about")
	names := slices.Sorted(maps.Keys(truths))

	args, lines := []string{"build", "-o", "json", "--timezone", "UTC"}, int64(0)
	for _, name := range names {
		args, lines = append(args, sharedLog(t, name)), lines+truths[name].Lines
	}
	s := newSandbox(t)
	if got := s.ok(args...).objects()[0].int("lines"); got != lines {
		t.Errorf("the build read %d lines, want %d", got, lines)
	}
	totals := map[string]object{}
	for _, row := range s.query(`
		select source, count(*) as records, min(time) as first, max(time) as last, sum(bytes) as bytes,
			sum(duration_ms) / 1000 as seconds, (select count(*) from rejects r where r.source = l.source) as rejected,
			list(coalesce(status::text, '-')) filter (status is not null or format = 'w3c') as statuses,
			list(coalesce(error_severity, extra->>'error_severity')) as severities,
			list(coalesce(stream, extra->>'stream')) as streams
		from logs l group by source`) {
		totals[row.text("source")] = row
	}

	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			want := truths[name]
			if correct := corrections()[name]; correct != nil {
				correct(&want)
			}
			checkTotals(t, totals[sharedLog(t, name)], want)
		})
	}
}

func checkTotals(t *testing.T, got object, want truth) {
	if records := cmp.Or(want.Joined, want.Entries); got.int("records") != records || got.int("rejected") != want.Unparsed {
		t.Errorf("%d records and %d rejects, want %d and %d", got.int("records"), got.int("rejected"), records, want.Unparsed)
	}
	checkTime(t, "first", got.text("first"), want.First, want.FirstLocal)
	checkTime(t, "last", got.text("last"), want.Last, want.LastLocal)
	if want.Bytes != nil && got.int("bytes") != *want.Bytes {
		t.Errorf("bytes sum to %s, want %d", got.text("bytes"), *want.Bytes)
	}
	if want.QuerySeconds != "" {
		seconds, _ := strconv.ParseFloat(got.text("seconds"), 64)
		if wanted, _ := strconv.ParseFloat(want.QuerySeconds, 64); math.Abs(seconds-wanted) > 1e-7 {
			t.Errorf("the queries took %v seconds, want %v", seconds, wanted)
		}
	}
	checkCounts(t, got, "statuses", want.Status)
	checkCounts(t, got, "statuses", want.JSONStatus)
	checkCounts(t, got, "severities", want.Severity)
	checkCounts(t, got, "streams", want.Stream)
}

// checkTime compares with an instant, or with a time that has no year, whichever is known.
func checkTime(t *testing.T, which, got, instant, yearless string) {
	t.Helper()
	at, _ := time.Parse(time.RFC3339, got)
	wanted, _ := time.Parse(time.RFC3339, instant)
	if instant != "" && !at.Equal(wanted) || yearless != "" && at.Format("01-02 15:04:05") != yearless {
		t.Errorf("the %s time is %s, want %s", which, got, instant+yearless)
	}
}

func checkCounts(t *testing.T, got object, list string, want map[string]int64) {
	t.Helper()
	values, _ := got[list].([]any)
	counts := map[string]int64{}
	for _, value := range values {
		text, _ := value.(string)
		counts[text]++
	}
	if want != nil && !maps.Equal(counts, want) {
		t.Errorf("the %s are %v, want %v", list, counts, want)
	}
}
