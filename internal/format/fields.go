package format

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/bits"
	"net/netip"
	"unicode"
	"unicode/utf8"

	"github.com/gangsaw/gangsaw/internal/record"
)

func isDash(text []byte) bool { return len(text) == 1 && text[0] == '-' }

// setUnlessDash fills a text column, and leaves it NULL for "-".
func setUnlessDash(row *record.Row, c record.Col, text []byte) {
	if !isDash(text) {
		row.SetText(c, text)
	}
}

// putUnlessDash stores a field of a format that has no types, and drops "-".
func putUnlessDash(row *record.Row, slot record.Slot, text []byte) {
	if !isDash(text) {
		row.Put(slot, record.Guess(text))
	}
}

// parseInt reads text that is nothing but digits, perhaps after a minus sign.
func parseInt(text []byte) (n int64, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	var u uint64
	for _, c := range text {
		if !isDigit(c) {
			return 0, false
		}
		u = u*10 + uint64(c-'0')
	}
	if len(text) == 0 || len(text) > 19 || u > math.MaxInt64 {
		return 0, false
	}
	if negative {
		return -int64(u), true
	}
	return int64(u), true
}

// leadingNumber reads the digits that begin text. The number overflows if there are more than 18.
func leadingNumber(text []byte) (n int64, digits int) {
	if len(text) >= 8 { // Without a branch for each digit, whose number is hard to predict.
		const ones = 0x0101010101010101
		word := binary.LittleEndian.Uint64(text) ^ '0'*ones
		if others := ((word + (0x80-10)*ones) | word) & (0x80 * ones); others != 0 {
			digits = bits.TrailingZeros64(others) / 8
			word = word << ((56 - 8*digits) & 63) << 8
			word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
			word = (word*100 + word>>16) & 0x0000ffff0000ffff
			return int64(uint32(word*10000 + word>>32)), digits
		}
	}
	for ; digits < len(text) && isDigit(text[digits]); digits++ {
		n = n*10 + int64(text[digits]-'0')
	}
	return n, digits
}

// beginsWith is bytes.HasPrefix, without a call for the lengths that keys have.
func beginsWith(text, prefix []byte) bool {
	size, le := len(prefix), binary.LittleEndian
	if len(text) < size {
		return false
	}
	if size < 8 || size > 16 {
		return string(text[:size]) == string(prefix)
	}
	return le.Uint64(text) == le.Uint64(prefix) && le.Uint64(text[size-8:]) == le.Uint64(prefix[size-8:])
}

// cutByte is bytes.Cut for one byte, and inlines.
func cutByte(text []byte, separator byte) (before, after []byte, found bool) {
	if i := bytes.IndexByte(text, separator); i >= 0 {
		return text[:i], text[i+1:], true
	}
	return text, nil, false
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func trimSpaces(text []byte) []byte {
	for len(text) > 0 && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
		text = text[:len(text)-1]
	}
	return trimLeadingSpaces(text)
}

func trimLeadingSpaces(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}

// setRequest fills method, path, query and protocol from a request line whose escapes are undone.
// A line that is not those three also goes into request, as written.
func setRequest(row *record.Row, line, written []byte) {
	space := 0
	for space < len(line) && (line[space]-'A' < 26 || space > 0 && (line[space] == '-' || line[space] == '_')) {
		space++
	}
	if space == 0 || space+1 >= len(line) || line[space] != ' ' {
		row.SetText(record.Request, written)
		return
	}
	row.SetText(record.Method, line[:space])
	target := line[space+1:]
	last := len(target) - len(" HTTP/1.1")
	if last < 0 || string(target[last:last+6]) != " HTTP/" {
		last = bytes.LastIndexByte(target, ' ')
	}
	if last >= 0 && isProtocol(target[last+1:]) {
		row.SetText(record.Protocol, target[last+1:])
		target = target[:last]
	} else {
		row.SetText(record.Request, written)
	}
	setTarget(row, target)
}

func isProtocol(text []byte) bool {
	return hasPrefix(text, "HTTP/") || hasPrefix(text, "RTSP/") || hasPrefix(text, "SIP/") || hasPrefix(text, "http/")
}

// setTarget fills path and query.
func setTarget(row *record.Row, target []byte) {
	path, query, found := cutByte(target, '?')
	row.SetText(record.Path, path)
	if found {
		row.SetText(record.Query, query)
	}
}

// setClients fills client_ip from an address or a name. Of a list with commas it takes the first
// valid address, and the list becomes forwarded_for.
func setClients(row *record.Row, list []byte) {
	if bytes.IndexByte(list, ',') < 0 {
		setUnlessDash(row, record.ClientIP, list)
		return
	}
	row.SetText(record.ForwardedFor, list)
	for more := true; more; {
		var address []byte
		address, list, more = cutByte(list, ',')
		if address, _ = splitPort(bytes.Trim(address, ` "`)); isAddress(address) {
			row.SetText(record.ClientIP, address)
			return
		}
	}
}

func isAddress(text []byte) bool {
	// The parser allocates its errors, so the usual words ("unknown", "-") never reach it.
	if len(text) < 2 || bytes.Count(text, []byte{'.'}) != 3 && bytes.Count(text, []byte{':'}) < 2 || !isDigit(text[0]) && bytes.IndexByte(text, ':') < 0 {
		return false
	}
	_, err := netip.ParseAddr(record.View(text))
	return err == nil
}

// splitPort parts "host:80" or "[::1]:80". It leaves a bare IPv6 address whole; port is then nil.
func splitPort(text []byte) (host, port []byte) {
	colon := bytes.LastIndexByte(text, ':')
	if _, ok := parseInt(text[colon+1:]); !ok || colon <= 0 {
		return text, nil
	}
	if text[0] == '[' && text[colon-1] == ']' {
		return text[1 : colon-1], text[colon+1:]
	}
	if bytes.IndexByte(text, ':') < colon {
		return text, nil
	}
	return text[:colon], text[colon+1:]
}

// closingQuote returns the place of the first quote in text that no backslash escapes, or -1.
func closingQuote(text []byte) int {
	for from := 0; ; {
		i := bytes.IndexByte(text[from:], '"')
		if i < 0 {
			return -1
		}
		quote, backslashes := from+i, 0
		for backslashes < i && text[quote-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return quote
		}
		from = quote + 1
	}
}

// unescape undoes the escapes of Apache and nginx: \", \\, \n and the like, and \xHH. Bytes that
// are no text (controls, or not UTF-8) stay as they were written, since that shows them best.
func unescape(row *record.Row, text []byte) []byte {
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	out := row.Scratch(len(text))
	for len(text) > 0 {
		switch character, length := hexCharacter(text); {
		case length > 0:
			out, text = append(out, character[:length]...), text[4*length:]
		case text[0] == '\\' && len(text) > 1 && escaped(text[1]) != 0:
			out, text = append(out, escaped(text[1])), text[2:]
		default:
			out, text = append(out, text[0]), text[1:]
		}
	}
	return out
}

func escaped(letter byte) byte {
	switch letter {
	case '"', '\\':
		return letter
	case 'n':
		return '\n'
	case 'r':
		return '\r'
	case 't':
		return '\t'
	default:
		return 0
	}
}

// hexCharacter decodes the \xHH escapes that begin text, if they spell one character of text.
func hexCharacter(text []byte) (character [utf8.UTFMax]byte, length int) {
	for length < utf8.UTFMax && len(text) >= 4 && text[0] == '\\' && text[1] == 'x' {
		if _, err := hex.Decode(character[length:], text[2:4]); err != nil {
			break
		}
		length, text = length+1, text[4:]
		if utf8.FullRune(character[:length]) {
			if r, _ := utf8.DecodeRune(character[:length]); utf8.Valid(character[:length]) && (!unicode.IsControl(r) || r == '\t') {
				return character, length
			}
			break
		}
	}
	return character, 0
}

// stripColours is for text that was unpacked from an entry; the entry itself has lost its colour codes.
func stripColours(row *record.Row, text []byte) []byte {
	if bytes.IndexByte(text, escape) < 0 {
		return text
	}
	return appendWithoutNoise(row.Scratch(len(text)), text)
}

// slotsByName remembers the slots of fields that a log names as it goes.
type slotsByName map[string]record.Slot

// maxRememberedNames bounds a slotsByName when the names are really values.
const maxRememberedNames = 4096

func (s *slotsByName) slot(row *record.Row, name []byte) record.Slot {
	slot, known := (*s)[string(name)]
	if !known {
		if *s == nil || len(*s) == maxRememberedNames {
			*s = slotsByName{}
		}
		slot = row.Schema().Slot(string(name))
		(*s)[string(name)] = slot
	}
	return slot
}
