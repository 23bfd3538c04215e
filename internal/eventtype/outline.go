package eventtype

import (
	"strings"

	"github.com/zeebo/xxh3"
)

// Words after this many tell no types apart.
const maxWords = 48

// outline is the words that decide a shape's type. It leaves out punctuation, variables, and words
// that stand where a value does.
type outline struct {
	words  []word
	values uint64 // bit i: a value stands before word i, or after the last
	common int    // how many words are in the vocabulary
	tokens []string
}

type word struct {
	hash uint64
	kind wordKind
}

type wordKind uint8

const (
	commonWord wordKind = iota // in the vocabulary
	nameWord                   // unknown, and plain: alice, kafka
	codeWord                   // unknown, and written as programs write: onStart, MAX_SIZE
)

// appendTokens splits a shape into atoms, variables and single other bytes.
func appendTokens(tokens []string, shape string) []string {
	for start := 0; start < len(shape); {
		end := start + 1
		for isAtom(shape[start:]) && end < len(shape) && (isAtom(shape[end:]) || shape[end] == '.' && isAtom(shape[end+1:])) {
			end++
		}
		tokens, start = append(tokens, shape[start:end]), end
	}
	return tokens
}

func isAtom(text string) bool { return text != "" && classes[text[0]]&inAtom&^(dot|sign) != 0 }

func (o *outline) read(shape string, known vocabulary) {
	o.tokens = appendTokens(o.tokens[:0], shape)
	o.words, o.values, o.common = o.words[:0], 0, 0
	for at, token := range o.tokens {
		var seen uint8
		for i := range len(token) {
			seen |= classes[token[i]]
		}
		switch {
		case len(o.words) == maxWords:
			return
		case seen&(sign|digit) != 0:
			o.values |= 1 << len(o.words)
		case seen&(letter|hexLetter) != 0:
			senses := known.sense(token)
			if o.isValue(at, senses, known) {
				o.values |= 1 << len(o.words)
			} else {
				o.add(token, senses, seen)
			}
		}
	}
}

func (o *outline) add(token string, senses sense, seen uint8) {
	kind := nameWord
	switch {
	case senses != 0 && (!hasUpper(token[1:]) || token == strings.ToUpper(token)):
		kind = commonWord
		o.common++
	case hasUpper(token[1:]) || seen&(dot|slash) != 0 || strings.Contains(token, "_") || len(token) < 3:
		kind = codeWord
	}
	o.words = append(o.words, word{xxh3.HashString(token), kind})
}

// beside returns the nearest token that is no blank, going from at in steps of 1 or -1.
func (o *outline) beside(at, step int) (string, int) {
	for at += step; 0 <= at && at < len(o.tokens); at += step {
		if o.tokens[at] != " " {
			return o.tokens[at], at
		}
	}
	return "", at
}

// isValue judges a word by its neighbours.
func (o *outline) isValue(at int, senses sense, known vocabulary) bool {
	before, beforeAt := o.beside(at, -1)
	after, afterAt := o.beside(at, 1)
	switch token := o.tokens[at]; {
	case after == "=":
		return false
	case token == "null" || token == "nil":
		return true
	case senses&unit != 0 && before == "\x00", senses&calendar != 0 && (before == "\x00" || after == "\x00"):
		return true
	case before == "for" && after == "from", before == "user" && after == "from":
		return true
	case senses&state != 0:
		return false
	case before == after && (before == `"` || before == "'" || before == "`") && afterAt-beforeAt == 2:
		if before, beforeAt = o.beside(beforeAt, -1); before != "=" && before != ":" {
			return after != ":" && !o.isKey(afterAt)
		}
		return !o.isEventKey(beforeAt, known)
	case before == "=":
		return !o.isEventKey(beforeAt, known)
	case before == ":" && afterAt-at <= 2:
		before, _ = o.beside(beforeAt, -1)
		return senses == 0 && known[strings.ToLower(before)]&namesValue != 0
	default:
		return known[strings.ToLower(before)]&namesValue != 0 && (senses == 0 || strings.EqualFold(before, "user"))
	}
}

// isKey holds if the quote at the given place closes a key, as in JSON.
func (o *outline) isKey(quote int) bool {
	return quote+1 < len(o.tokens) && o.tokens[quote+1] == ":" && o.tokens[quote] == `"`
}

// isEventKey holds if the key before the given = or : is one such as action or status.
func (o *outline) isEventKey(separator int, known vocabulary) bool {
	key, at := o.beside(separator, -1)
	if key == `"` {
		key, _ = o.beside(at, -1)
	}
	return known[strings.ToLower(key)]&namesEvent != 0
}

// key stands for a set of outlines.
type key uint64

// Keys are polynomials of the words' hashes, so that one with a word left out costs one step.
const (
	keyBase  = 0x9e3779b97f4a7c15
	holeHash = 0xa0761d6478bd642f
)

// exact is the key of the outline itself.
func (o *outline) exact() key {
	var sum uint64
	for _, w := range o.words {
		sum = sum*keyBase + w.hash
	}
	return key(sum)
}

// slot is a place at which outlines may differ and still be of one type.
type slot struct {
	key    key // the outline with a hole there
	filler filler
}

// filler is what stands in a slot.
type filler uint8

const (
	nothing filler = iota
	aValue
	aName
	aCodeWord
	manyWords // the slot is every word that is not in the vocabulary
)

// appendSlots lists the outline's slots. Their keys depend on its words alone.
func (o *outline) appendSlots(slots []slot) []slot {
	var tails, powers [maxWords + 1]uint64 // of the words from i on
	count := len(o.words)
	powers[count] = 1
	for i := count - 1; i >= 0; i-- {
		tails[i], powers[i] = tails[i+1]+o.words[i].hash*powers[i+1], powers[i+1]*keyBase
	}
	var head, frame uint64
	for i := 0; count > 0; i++ {
		hole := head*keyBase + holeHash
		slots = append(slots, slot{key(hole*powers[i] + tails[i]), filler(o.values >> i & 1)})
		if i == count {
			break
		}
		w := o.words[i]
		head = head*keyBase + w.hash
		if w.kind == commonWord {
			frame = frame*keyBase + w.hash
			continue
		}
		frame = frame*keyBase + holeHash
		if count > 1 {
			slots = append(slots, slot{key(hole*powers[i+1] + tails[i+1]), aValue + filler(w.kind)})
		}
	}
	if o.common > 0 && count-o.common > 1 {
		slots = append(slots, slot{key(frame), manyWords})
	}
	return slots
}
