package format

import (
	"bytes"
	"errors"

	"github.com/gangsaw/gangsaw/internal/record"
)

func textFormat() *Format {
	return &Format{
		Name:      "text",
		Aliases:   []string{"java", "log4j", "python"},
		Summary:   "application logs whose entries begin with a time, with stack traces kept whole",
		fallback:  true,
		newParser: func(env *env) parser { return newTextParser(env, env.layout) },
	}
}

type textParser struct {
	lineGrouper
	row                     *record.Row
	clock                   *clock
	layout                  timeLayout
	thread, logger, context record.Slot
	timeOfDay               record.Slot
	// timeOptional says that the user tells where entries start.
	timeOptional bool
}

func newTextParser(env *env, layout timeLayout) *textParser {
	schema := env.row.Schema()
	p := &textParser{
		row: env.row, clock: newClock(env), layout: layout,
		thread: schema.Slot("thread"), logger: schema.Slot("logger"), context: schema.Slot("context"),
		timeOfDay: schema.Slot("time_of_day"),
	}
	p.starts = func(line []byte) bool {
		var s stamp
		_, end := p.findTime(line, &s)
		return end > 0
	}
	return p
}

var errNoLeadingTime = errors.New("the line begins with no time, and no entry above it goes on")

func (p *textParser) parse(entry []byte) error {
	line, _, _ := cutByte(entry, '\n')
	var s stamp
	start, end := p.findTime(line, &s)
	switch {
	case end > 0:
	case p.timeOptional:
		p.row.SetText(record.Message, entry)
		return nil
	case p.layout != "":
		return mismatch(entry, 0, "time", timeProblem(p.layout))
	default:
		return errNoLeadingTime
	}
	p.setTime(&s, line[start:end])
	var h textHeader
	h.beforeTime(line[:start])
	message := h.afterTime(line, start, end)
	if isRedisProcess(line) {
		h.level, message = redisLevel(line, end)
	} else if h.level == noLevel {
		h.level = levelWithin(entry[message:])
	}
	h.level.set(p.row)
	if pid, ok := parseInt(h.pid); ok {
		p.row.SetInt(record.PID, pid)
	}
	p.put(p.thread, h.thread)
	p.put(p.logger, h.logger)
	context := h.others[0]
	for i := 1; i < h.otherCount; i++ {
		context = joinBySpace(p.row, context, h.others[i])
	}
	p.put(p.context, context)
	p.row.SetText(record.Message, bytes.TrimPrefix(entry[message:], []byte{'\n'}))
	return nil
}

// setTime invents no date for a time of day.
func (p *textParser) setTime(s *stamp, written []byte) {
	if s.month == 0 {
		p.put(p.timeOfDay, written)
	} else {
		p.row.SetInt(record.At, p.clock.resolve(s, written))
	}
}

func (p *textParser) put(slot record.Slot, text []byte) {
	if len(text) > 0 {
		p.row.Put(slot, record.TextValue(text))
	}
}

// maxWordsBeforeTime allows for a level, a thread and one more.
const maxWordsBeforeTime = 3

// findTime locates the time of a line that begins an entry; end is 0 for any other. Only a level and
// bracketed words may come before it, so that a time quoted in a stack trace starts nothing.
func (p *textParser) findTime(line []byte, s *stamp) (start, end int) {
	if len(line) == 0 || line[0] <= ' ' && !hasPrefix(line[1:], "INFO ") && !hasPrefix(line[1:], "WARN ") {
		return 0, 0
	}
	needsLevel := false
	for at, words := 0, 0; at < len(line) && words <= maxWordsBeforeTime; words++ {
		if start = at; closer(line[at]) != 0 {
			start = len(line) - len(trimLeadingSpaces(line[at+1:]))
		}
		if start, end = p.timeAt(line, start, s); end > 0 {
			if (needsLevel || s.month == 0) && !levelFollows(line, start, end) {
				break
			}
			return start, end
		}
		w := readWord(line, at)
		if at = w.next; w.bracketed || len(w.text) == 0 || levelOf(w.text) != noLevel && !isDigit(w.text[0]) {
			continue
		}
		if words > 0 {
			break
		}
		// One plain word, such as a file's or a service's name, may lead a time that a level follows.
		_, rest := nextWord(line)
		at, needsLevel = skipSeparators(line, len(line)-len(rest)), !isRedisProcess(line)
	}
	return 0, 0
}

func levelFollows(line []byte, start, end int) bool {
	var h textHeader
	h.afterTime(line, start, end)
	return h.level != noLevel
}

func (p *textParser) timeAt(line []byte, at int, s *stamp) (start, end int) {
	*s = stamp{}
	text := line[at:]
	var length int
	if p.layout != "" {
		length = p.layout.scan(text, s)
	} else if length = p.clock.scan(text, s); length == 0 && at <= 1 {
		switch {
		case isGlog(text):
			if at, length = at+1, timeLayout("%m%d %H:%M:%S").scan(text[1:], s); length == 0 {
				length = timeLayout("%Y%m%d %H:%M:%S").scan(text[1:], s)
			}
		case len(text) < len("10:00:00") || !isDigit(text[0]):
		case text[2] == ':' && text[5] == ':': // Logback's default has no date.
			c := cursor{text: text}
			if *s = (stamp{}); c.timeAndZone(s) {
				length = c.at
			}
		default:
			if length = timeLayout("%s").scan(text, s); !isLikelyEpoch(text[:length], s) {
				length = 0
			}
		}
	}
	if length == 0 || at+length < len(line) && isLetter(line[at+length]) {
		return 0, 0
	}
	return at, at + length
}

// isGlog recognizes "I0310 10:00:00.000000", and the same with a year.
func isGlog(text []byte) bool {
	return len(text) > 14 && levelOfLetter(text[0]) != noLevel &&
		(text[5] == ' ' && text[8] == ':' || text[9] == ' ' && text[12] == ':')
}

// redisLevel reads the mark that follows the time, which ends at end, and says where the message begins.
func redisLevel(line []byte, end int) (l level, message int) {
	mark, rest := nextWord(trimLeadingSpaces(line[end:]))
	if i := bytes.Index([]byte(".-*#"), mark); len(mark) == 1 && i >= 0 {
		return [...]level{levelDebug, levelInfo, levelNotice, levelWarn}[i], len(line) - len(rest)
	}
	return noLevel, skipSeparators(line, end)
}

// levelWithin finds a level that cannot be taken out of a message, since the words before it may be
// the message's own: "root INFO ready", "PHP Warning: ...", or java.util.logging's second line.
func levelWithin(message []byte) level {
	line, below, _ := cutByte(message, '\n')
	first, rest := nextWord(trimLeadingSpaces(line))
	second, _ := nextWord(rest)
	if name, _, found := cutByte(below, ':'); found && isQualified(first) && isCapitals(name) {
		return levelOfName(name)
	}
	// A first word with a capital begins a sentence: "Got ERROR from the server".
	if string(first) == "PHP" || isCapitals(second) && first[0]-'A' >= 26 {
		return levelOfName(bytes.TrimSuffix(second, []byte{':'}))
	}
	return noLevel
}

func isCapitals(word []byte) bool {
	return len(word) > 3 && word[1] < 'a'
}

// isRedisProcess recognizes "812:M ".
func isRedisProcess(text []byte) bool {
	c := cursor{text: text}
	_, digits := c.number(10)
	return digits > 0 && c.skip(':') && isLetter(c.peek(0)) && c.peek(1) == ' '
}

// isLikelyEpoch tells a time from another long number: it has the digits of one, and is of our times.
func isLikelyEpoch(text []byte, s *stamp) bool {
	whole, _, _ := cutByte(text, '.')
	return len(whole)%3 == 1 && s.year > 2000 && s.year < 2040
}

func isNumber(text []byte) bool {
	_, ok := parseInt(text)
	return ok
}
