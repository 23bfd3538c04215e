package eventtype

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
