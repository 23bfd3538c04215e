package columnar

import "hash/maphash"

// stageSize is how many values of a column are looked up together. Their lines, about 16 KiB, are
// then still in the first-level cache.
const stageSize = 64

// fewValues is the most distinct values at which a column mostly repeats its last one, so that
// comparing is cheaper than hashing.
const fewValues = 8

// span is a value, as its place in the text that a batch has borrowed.
type span struct{ start, end uint32 }

// spanIn finds value in text if it is a view of it.
func spanIn(text, value []byte) (s span, ok bool) {
	start := cap(text) - cap(value)
	if len(value) == 0 || uint(start) >= uint(len(text)) || &text[start] != &value[0] {
		return s, false
	}
	return span{uint32(start), uint32(start + len(value))}, true
}

// drain adds the staged values. Looking each up in turn would wait for memory twice a value, so it
// hashes them all, and then has the processor fetch all their entries at once.
func (t *textColumn) drain(text []byte) {
	staged := t.staged[:t.stagedCount]
	t.stagedCount = 0
	if t.unique || len(t.ends) <= fewValues {
		for _, s := range staged {
			t.add(text[s.start:s.end])
		}
		return
	}
	var hashes [stageSize]uint64
	for i, s := range staged {
		hashes[i] = t.hash(text[s.start:s.end])
	}
	mask, fetched := uint64(len(t.table)-1), byte(0)
	for _, hash := range hashes[:len(staged)] {
		fetched += t.plain[t.ends[uint32(t.table[hash&mask])]-min(1, uint32(t.table[hash&mask]))]
	}
	t.fetched = fetched
	for i, s := range staged {
		if t.unique {
			t.add(text[s.start:s.end])
		} else {
			t.addHashed(text[s.start:s.end], hashes[i])
		}
	}
}

func (t *textColumn) hash(value []byte) uint64 { return maphash.Bytes(t.seed, value) >> 32 }
