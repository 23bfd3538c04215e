package format

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/gangsaw/gangsaw/internal/record"
)

// clock turns the times of one file into microseconds since 1970, without allocating. It settles a
// missing year and the repeated hour of autumn through the context, and the Framer follows that by
// itself (see neighbours.go). So give it only the time of the record, once an entry.
type clock struct {
	context *Context
	zone    *time.Location

	// dateText is how the last stamp began, up to its time of day, and date is what that said.
	dateText []byte
	date     date
	day      day
	hour     knownHour
	places   map[string]*time.Location

	seen sightings
}

// day is what a zone's rules say about one date. Wall times count seconds as if they were UTC.
type day struct {
	year, month, day int
	zone             *time.Location
	midnight         int64
	// The offset changes from before to after at the instant change, if they differ.
	before, after, change int64
	beforeName, afterName string
}

// newClock returns the clock of env's parser.
func newClock(env *env) *clock {
	if env.clock == nil {
		env.clock = &clock{context: env.context, zone: env.zone}
	}
	return env.clock
}

// newUTCClock is newClock for a format that fixes its zone.
func newUTCClock(env *env) *clock {
	c := newClock(env)
	c.zone = time.UTC
	return c
}

// leading reads the date and time that begin text. The length is 0 if there are none.
func (c *clock) leading(text []byte) (micros int64, length int) {
	if micros, length = c.hour.read(text); length > 0 {
		c.seen.text = text[:length]
		return micros, length
	}
	var s stamp
	if length = c.scan(text, &s); length == 0 {
		return 0, 0
	}
	return c.resolveLeading(&s, text, length), length
}

// resolveLeading is resolve for a stamp that scan has just found at the start of text.
func (c *clock) resolveLeading(s *stamp, text []byte, length int) int64 {
	dated := s.year != 0
	micros := c.resolve(s, text[:length])
	if dated && s.zoned && bytes.HasPrefix(text, c.dateText) {
		c.hour.learn(s, text, len(c.dateText), length, micros)
	}
	return micros
}

// whole reads text that is nothing but a date and time, a date, or an epoch in any unit.
func (c *clock) whole(text []byte) (micros int64, ok bool) {
	if micros, length := c.hour.read(text); length > 0 && length == len(text) {
		c.seen.text = text
		return micros, true
	}
	var s stamp
	if length := c.scan(text, &s); length > 0 && length == len(text) {
		return c.resolveLeading(&s, text, length), true
	}
	if micros, ok = epochMicros(text); ok {
		return micros, true
	}
	s = stamp{}
	if in := (cursor{text: text}); in.date(&s.date) && in.at == len(text) && s.year > 0 && !s.compact {
		return c.resolve(&s, text), true
	}
	return 0, false
}

// scan is scanStamp, but quicker when the date is written as it was last time. It moves no context.
func (c *clock) scan(text []byte, s *stamp) (length int) {
	in := cursor{text, len(c.dateText)}
	if in.at > 0 && in.peek(2) == ':' && isDigit(in.peek(0)) && string(text[:in.at]) == string(c.dateText) {
		s.date = c.date
	} else {
		if in.at = 0; !in.date(&s.date) || !in.beforeTime(s.compact) {
			return 0
		}
		if in.peek(2) == ':' {
			c.dateText, c.date = append(c.dateText[:0], text[:in.at]...), s.date
		}
	}
	if !in.timeAndZone(s) {
		return 0
	}
	return in.at
}

// resolve places a stamp, which was read from text, on the time line.
func (c *clock) resolve(s *stamp, text []byte) int64 {
	if s.eitherOrder || s.order != byLayout {
		c.settleOrder(s, text)
	}
	if s.year == 0 {
		s.year = c.inferYear(s.month, s.day)
	}
	zone := c.zone
	place := len(s.zoneName) > len("AKDT")
	if place {
		zone = c.place(s.zoneName)
	}
	d := &c.day
	if d.day != s.day || d.month != s.month || d.year != s.year || d.zone != zone {
		*d = lookUpDay(s.year, s.month, s.day, zone)
	}
	wall := d.midnight*microsPerSecond + s.micros
	c.seen.text = text
	offset := int64(s.offset)
	switch {
	case !s.zoned || place:
		offset = c.localOffset(wall)
	case s.zoneName == nil:
	case string(s.zoneName) == d.beforeName: // CST is not the same in Shanghai as in Chicago.
		offset = d.before
	case string(s.zoneName) == d.afterName:
		offset = d.after
	}
	return wall - offset*microsPerSecond
}

// settleOrder reads a date of three numbers as the rest of its file shows, and notes what it shows itself.
func (c *clock) settleOrder(s *stamp, text []byte) {
	if s.order == nothingIsShown && c.context.YearLast {
		if other := numbersBeforeYear(s.year%100, s.month, fullYear(s.day), s.separator); other.valid() {
			s.date = other
		}
	}
	if s.eitherOrder && c.context.SwapDayAndMonth {
		s.day, s.month = s.month, s.day
	}
	seen := &c.seen
	seen.eitherOrder = seen.eitherOrder || s.eitherOrder || s.order == nothingIsShown
	seen.swapped, seen.yearLast = seen.swapped || s.swapped, seen.yearLast || s.shortYearLast
	if s.order != byLayout {
		seen.noteOrder(s, text)
	}
}

func lookUpDay(year, month, dayOfMonth int, zone *time.Location) day {
	midnight := time.Date(year, time.Month(month), dayOfMonth, 0, 0, 0, 0, time.UTC)
	early, late := midnight.Add(-24*time.Hour).In(zone), midnight.Add(48*time.Hour).In(zone)
	beforeName, before := early.Zone()
	afterName, after := late.Zone()
	_, change := early.ZoneBounds()
	return day{year, month, dayOfMonth, zone, midnight.Unix(), int64(before), int64(after), change.Unix(), beforeName, afterName}
}

// maxPlaces bounds the zones that a clock remembers by name. The world has about 600.
const maxPlaces = 1024

// place returns the zone that a log names, or the default one if there is no such zone.
func (c *clock) place(name []byte) *time.Location {
	zone, known := c.places[string(name)]
	if known {
		return zone
	}
	zone, err := time.LoadLocation(string(name))
	if err != nil {
		zone = c.zone
	}
	if c.places == nil || len(c.places) == maxPlaces {
		c.places = map[string]*time.Location{}
	}
	c.places[string(name)] = zone
	return zone
}

// epochMicros reads a count of seconds, milli-, micro- or nanoseconds since 1970, perhaps with a
// fraction. The magnitude tells the unit; what is before 1973 in seconds is taken for no time at all.
func epochMicros(text []byte) (micros int64, ok bool) {
	whole, fraction, _ := bytes.Cut(text, []byte{'.'})
	count, ok := parseInt(whole)
	in := cursor{text: fraction}
	millionths := in.fraction()
	if !ok || in.at < len(fraction) {
		if len(text) == 0 || !isDigit(text[0]) || !isDigit(text[len(text)-1]) || !bytes.ContainsAny(text, "eE") {
			return 0, false
		}
		f, err := strconv.ParseFloat(record.View(text), 64)
		if err != nil || f >= math.MaxInt64 {
			return 0, false
		}
		count, millionths = int64(f), int64(math.Round((f-math.Floor(f))*1e6))
	}
	switch {
	case count < 1e8:
		return 0, false
	case count < 1e11:
		return count*1e6 + millionths, true
	case count < 1e14:
		return count*1e3 + millionths/1e3, true
	case count < 1e17:
		return count, true
	default:
		return count / 1e3, true
	}
}
