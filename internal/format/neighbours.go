package format

import "time"

// sightings is what a clock has noticed, for the survey of a file and for the Framer.
type sightings struct {
	text                     []byte // the last stamp, as written
	local, yearless, swapped bool
	nearAutumn               bool // the last stamp lay within hours of a repeated hour
	leapYear                 int  // the year given to the last 29 February that had none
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
	c.seen.yearless = true
	context := c.context
	year := context.Date / 10000
	if context.Date == 0 {
		year = latestYear(month, day, context.Written)
	} else if step := dayOfYear(month, day) - dayOfYear(context.Date/100%100, context.Date%100); step < -maxDaysBack {
		year++
	} else if step > maxDaysAhead {
		year--
	}
	if context.Neighbours {
		context.Date = year*10000 + month*100 + day
	}
	if month == 2 && day == 29 {
		for c.seen.leapYear = year; !isLeap(year); {
			year--
		}
	}
	return year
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
