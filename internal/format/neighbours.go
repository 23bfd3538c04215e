package format

import (
	"bytes"
	"time"
)

// sightings is what a clock has noticed, for the survey of a file and for the Framer.
type sightings struct {
	text                        []byte // the last stamp, as written
	nearAutumn                  bool   // it lay within hours of a repeated hour
	local, eitherOrder, swapped bool
	orderSettled, yearLast      bool
	guessed                     stamp // one whose text does not show the order of its numbers
	guessedText                 string
	unreadText                  string // the first field with a time's name that held none
	firstDate                   int    // the first that had no year, as YYYYMMDD
	leapYear                    int    // the year given to the last 29 February that had none
}

func (e *env) seen() *sightings {
	if e.clock == nil {
		return &sightings{}
	}
	return &e.clock.seen
}

// timeFollower follows any format whose times depend on their neighbours, by parsing. It passes
// over an entry that has the date and hour of the last one parsed, which is nearly every one.
type timeFollower struct {
	env    *env
	parser parser
	// other is the parser as a follower of something else, or nil.
	other follower
	hour  []byte
	// leads says that hour began its entry.
	leads bool
}

func (f *timeFollower) stateful() bool { return true }

func (f *timeFollower) passes(entry []byte) bool {
	return len(f.hour) > 0 && (bytes.HasPrefix(entry, f.hour) || !f.leads && bytes.Contains(entry, f.hour))
}

func (f *timeFollower) follow(entry []byte) {
	if f.passes(entry) {
		if f.other != nil {
			f.other.follow(entry)
		}
		return
	}
	seen := f.env.seen()
	seen.text, seen.nearAutumn = nil, false
	f.env.row.Reset()
	_ = f.parser.parse(entry) // The parse servers report rejects.
	if seen.text == nil {
		return
	}
	f.hour, f.leads = f.hour[:0], bytes.HasPrefix(entry, seen.text)
	if !seen.nearAutumn {
		// Up to the colon before the minutes, unless that would leave out some of the date.
		end := bytes.IndexByte(seen.text, ':') + 1
		if end < len("3/1 1:") {
			end = len(seen.text)
		}
		f.hour = append(f.hour, seen.text[:end]...)
	}
}

const (
	// A line this many days before the one above it is out of order; an earlier one is next year's.
	maxDaysBack = 92
	// A line more days than this after the one above it is a straggler from last year.
	maxDaysAhead = 335
	// A file's last line may be this far ahead of its modification time: zones and clocks differ.
	writtenSlack = 48 * time.Hour
	// In the repeated hour, a smaller step back is disorder and not the change of the clocks.
	autumnDisorder = 5 * 60 * microsPerSecond
)

// inferYear returns the year of a date that has none.
func (c *clock) inferYear(month, day int) int {
	context := c.context
	year := context.Date / 10000
	step := daysAfter(context.Date, month, day)
	jump := max(step, -step) > 31
	switch back := daysAfter(context.DateBeforeJump, month, day); {
	case context.Date == 0:
		year, jump = latestYear(month, day, context.Written), false
	case jump && context.DateBeforeJump != 0 && max(back, -back) <= 1:
		// One host's clock is months out. Its lines must not count as years going by.
		year = context.DateBeforeJump / 10000
	case step < -maxDaysBack:
		year++
	case step > maxDaysAhead:
		year--
	}
	date := year*10000 + month*100 + day
	if c.seen.firstDate == 0 {
		c.seen.firstDate = date
	}
	if context.Neighbours {
		if distance := max(step, -step); jump && distance <= maxDaysAhead {
			context.DateBeforeJump = context.Date
		} else if distance > 1 {
			context.DateBeforeJump = 0
		}
		context.Date = date
	}
	if month == 2 && day == 29 {
		for c.seen.leapYear = year; !isLeap(year); {
			year--
		}
	}
	return year
}

// daysAfter compares a day with one given as YYYYMMDD, as if both were of the same year.
func daysAfter(date, month, day int) int {
	return dayOfYear(month, day) - dayOfYear(date/100%100, date%100)
}

// dayOfYear counts as in a leap year.
func dayOfYear(month, day int) int {
	return [...]int{0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335}[uint(month-1)%12] + day
}

// latestYear returns the last year in which the date had come when a file was written.
func latestYear(month, day int, written int64) int {
	year, lastMonth, lastDay := time.Unix(written, 0).Add(writtenSlack).UTC().Date()
	if dayOfYear(month, day) > dayOfYear(int(lastMonth), lastDay) {
		return year - 1
	}
	return year
}

// localOffset returns the offset of a wall time of c.day. One that the clocks skipped has the offset
// before the change. One that they repeated is in the first hour until the file steps back.
func (c *clock) localOffset(wall int64) int64 {
	d := &c.day
	c.seen.local = true
	if d.before == d.after {
		return d.before
	}
	sinceChange := wall - (d.change+d.after)*microsPerSecond
	repeated := (d.before - d.after) * microsPerSecond
	c.seen.nearAutumn = repeated > 0 && max(sinceChange, -sinceChange) < 6*3600*microsPerSecond
	switch {
	case sinceChange < 0:
		return d.before
	case sinceChange >= repeated:
		return d.after
	case !c.context.Neighbours:
		return d.before
	}
	first, latest := wall-d.before*microsPerSecond, c.context.Autumn
	if latest > first+2*repeated {
		latest = 0 // another year's
	}
	offset := d.before
	if first < latest-autumnDisorder {
		offset = d.after
	}
	c.context.Autumn = max(latest, wall-offset*microsPerSecond)
	return offset
}
