package timerange

import (
	"testing"
	"time"

	"github.com/gangsaw/gangsaw/internal/fault"
)

var now = time.Date(2025, 3, 15, 12, 0, 0, 0, time.UTC)

func TestInstant(t *testing.T) {
	for text, want := range map[string]string{
		"2025-03-01": "2025-03-01T00:00:00Z", "2025-03-01 08:30": "2025-03-01T08:30:00Z", "now": "2025-03-15T12:00:00Z",
		"2025-03-01T08:30:00.25+01:00": "2025-03-01T07:30:00.25Z", "2025-03-01t08:30:00z": "2025-03-01T08:30:00Z",
		"15m": "2025-03-15T11:45:00Z", "1d12h": "2025-03-14T00:00:00Z", "2w ago": "2025-03-01T12:00:00Z", "0.5d": "2025-03-15T00:00:00Z",
	} {
		if got, err := Instant(text, now); err != nil || got.Format(time.RFC3339Nano) != want {
			t.Errorf("%s: got %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "0", "15", "-1h", "2025-02-30", "1.2.3d", "99999999w", "yesterday"} {
		if got, err := Instant(text, now); !fault.IsUsage(err) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestBackwardRangeIsRefused(t *testing.T) {
	if got, err := Parse("1h", "2h", now); !fault.IsUsage(err) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestDateFilter(t *testing.T) {
	const open = "0001-01-01"
	for text, want := range map[string]string{
		"2025": "2025-01-01 2026-01-01", "dec/2025": "2025-12-01 2026-01-01", "29/Feb/2024": "2024-02-29 2024-03-01",
		"01/Mar/2025-Apr/2025": "2025-03-01 2025-05-01", "-2024": open + " 2025-01-01", "2024-": "2024-01-01 " + open,
	} {
		if r, err := DateFilter(text, time.UTC); err != nil || r.Since.Format(time.DateOnly)+" "+r.Until.Format(time.DateOnly) != want {
			t.Errorf("%s: got %v, %v; want %s", text, r, err, want)
		}
	}
	for _, text := range []string{"", "-", "30/Feb/2025", "2025-2024", "2025-03", "March"} {
		if got, err := DateFilter(text, time.UTC); !fault.IsUsage(err) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}
