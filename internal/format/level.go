package format

import "github.com/gangsaw/gangsaw/internal/record"

// level is one of the seven values of the column level.
type level uint8

const (
	noLevel level = iota
	levelTrace
	levelDebug
	levelInfo
	levelNotice
	levelWarn
	levelError
	levelFatal
)

// levelTexts is never written to: rows hold views of it.
var levelTexts = [...][]byte{
	nil, []byte("trace"), []byte("debug"), []byte("info"), []byte("notice"), []byte("warn"), []byte("error"), []byte("fatal"),
}

// set fills the column level, unless l is noLevel, and reports whether it did.
func (l level) set(row *record.Row) bool {
	if l != noLevel {
		row.SetText(record.Level, levelTexts[l&7])
	}
	return l != noLevel
}

// Level returns the value that the column level holds for a log's word, such as warn for WARNING, or "".
func Level(word string) string { return string(levelTexts[levelOfName([]byte(word))]) }

// levelOfName knows the words of the common logging libraries, in any letter case.
func levelOfName(name []byte) level {
	var lower [len("informational")]byte
	switch string(toLower(lower[:], name)) {
	case "trace", "trc", "trce", "finest", "finer", "verbose", "vrb", "silly", "ddebug", "subdebug",
		"trace1", "trace2", "trace3", "trace4", "trace5", "trace6", "trace7", "trace8":
		return levelTrace
	case "debug", "dbg", "dbug", "debu", "fine", "debug1", "debug2", "debug3", "debug4", "debug5":
		return levelDebug
	case "info", "inf", "information", "informational", "config":
		return levelInfo
	case "notice", "note":
		return levelNotice
	case "warn", "warning", "wrn":
		return levelWarn
	case "error", "err", "erro", "eror", "severe":
		return levelError
	case "fatal", "ftl", "fata", "crit", "critical", "alert", "emerg", "emergency", "panic", "dpanic":
		return levelFatal
	default:
		return noLevel
	}
}

// levelOfLetter knows the one-letter levels of glog, Android, MongoDB and Ruby.
func levelOfLetter(letter byte) level {
	switch letter {
	case 'T', 'V':
		return levelTrace
	case 'D':
		return levelDebug
	case 'I':
		return levelInfo
	case 'N':
		return levelNotice
	case 'W':
		return levelWarn
	case 'E':
		return levelError
	case 'F', 'C':
		return levelFatal
	default:
		return noLevel
	}
}

// levelOfNumber knows syslog's severities (0 to 7), bunyan's and pino's levels (10 to 60) and
// Monolog's (100 to 600).
func levelOfNumber(n int64) level {
	switch {
	case n >= 0 && n <= 7:
		return [...]level{levelFatal, levelFatal, levelFatal, levelError, levelWarn, levelNotice, levelInfo, levelDebug}[n]
	case n >= 10 && n < 70:
		return [...]level{levelTrace, levelDebug, levelInfo, levelWarn, levelError, levelFatal}[n/10-1]
	case n == 250:
		return levelNotice
	case n >= 100 && n <= 600:
		return [...]level{levelDebug, levelInfo, levelWarn, levelError, levelFatal, levelFatal}[n/100-1]
	default:
		return noLevel
	}
}

// levelOf reads a field that is known to be a level: a name, a letter or a number.
func levelOf(text []byte) level {
	if n, ok := parseInt(text); ok {
		return levelOfNumber(n)
	}
	if len(text) == 1 {
		return levelOfLetter(text[0] &^ 0x20)
	}
	return levelOfName(text)
}
