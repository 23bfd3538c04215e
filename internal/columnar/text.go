package columnar

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"iter"
	"unicode/utf8"
)

const (
	// firstTableSize is small because most columns have few values, and the table is cleared for
	// every row group.
	firstTableSize = 64
	// trialValues is how many values a column gets to show that they repeat. If nine in ten are
	// distinct by then, a dictionary would only cost time.
	trialValues = 4096
)

// textColumn gathers a column's values into a dictionary that is already in Parquet's layout.
type textColumn struct {
	plain []byte   // each distinct value after its 4-byte length; once unique, each value
	ends  []uint32 // where each begins in plain, then where the last ends
	ids   []int32  // each value's place in the dictionary; unused once unique
	// table is open-addressed, and at most half full. An entry is 0, or a value's hash (upper half)
	// and its id plus 1.
	table  []uint64
	seed   maphash.Seed
	last   []byte // the dictionary's copy of a recent value, or nil
	lastID int32
	unique bool
	count  int

	// staged are the latest values, which drain has yet to add.
	staged      [stageSize]span
	stagedCount int
	fetched     byte // keeps the compiler from dropping drain's early reads
}

func (t *textColumn) reset() {
	if t.count > 0 {
		clear(t.table)
	}
	t.plain, t.ends, t.ids = t.plain[:0], t.ends[:0], t.ids[:0]
	t.last, t.unique, t.count, t.stagedCount = nil, false, 0, 0
}

// add copies a value. Bytes that are not UTF-8 become U+FFFD.
func (t *textColumn) add(value []byte) {
	switch {
	case len(value) == len(t.last) && t.last != nil && string(value) == string(t.last):
		t.ids = append(t.ids, t.lastID)
		t.count++
	case !t.unique:
		if t.count == 0 {
			t.start()
		}
		if t.addHashed(value, t.hash(value)); !t.unique {
			t.lastID = t.ids[len(t.ids)-1]
			t.last = t.plain[t.ends[t.lastID]+4 : t.ends[t.lastID+1]]
		}
	case utf8.Valid(value):
		t.plain = appendPlain(t.plain, value)
		t.count++
	default:
		t.add(repaired(value))
	}
}

func (t *textColumn) addHashed(value []byte, hash uint64) {
	mask := uint64(len(t.table) - 1)
	slot := hash & mask
	for entry := t.table[slot]; entry != 0; entry = t.table[slot] {
		if id := uint32(entry) - 1; entry>>32 == hash && string(t.plain[t.ends[id]+4:t.ends[id+1]]) == string(value) {
			t.ids = append(t.ids, int32(id))
			t.count++
			return
		}
		slot = (slot + 1) & mask
	}
	if utf8.Valid(value) {
		t.insert(value, hash, slot)
	} else {
		t.add(repaired(value))
	}
}

func repaired(value []byte) []byte { return bytes.ToValidUTF8(value, []byte(string(utf8.RuneError))) }

func (t *textColumn) start() {
	if t.table == nil {
		t.table, t.seed = make([]uint64, firstTableSize), maphash.MakeSeed()
	}
	t.ends = append(t.ends[:0], 0)
}

func (t *textColumn) insert(value []byte, hash, slot uint64) {
	distinct := len(t.ends)
	t.table[slot] = hash<<32 | uint64(distinct)
	t.plain = appendPlain(t.plain, value)
	t.ends = append(t.ends, uint32(len(t.plain)))
	t.ids = append(t.ids, int32(distinct-1))
	t.count++
	switch {
	case distinct == trialValues && t.count < trialValues*10/9:
		t.dropDictionary()
	case 2*distinct > len(t.table):
		t.grow()
	}
}

func (t *textColumn) grow() {
	old := t.table
	t.table = make([]uint64, 2*len(old))
	mask := uint64(len(t.table) - 1)
	for _, entry := range old {
		if entry != 0 {
			slot := entry >> 32 & mask
			for t.table[slot] != 0 {
				slot = (slot + 1) & mask
			}
			t.table[slot] = entry
		}
	}
}

// dropDictionary writes out the values so far in full.
func (t *textColumn) dropDictionary() {
	dictionary := len(t.plain)
	for _, id := range t.ids {
		t.plain = append(t.plain, t.plain[t.ends[id]:t.ends[id+1]]...)
	}
	t.plain = t.plain[:copy(t.plain, t.plain[dictionary:])]
	t.unique, t.last = true, nil
}

// isPlain reports whether plain holds every value, in order.
func (t *textColumn) isPlain() bool { return t.unique || t.count == len(t.ends)-1 }

func appendPlain(dst, value []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(value))), value...)
}

// plainTexts yields the values in Parquet's PLAIN layout, up to the first that is cut short.
func plainTexts(plain []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := plain; len(rest) >= 4; {
			end := 4 + int(binary.LittleEndian.Uint32(rest))
			if end > len(rest) || !yield(rest[4:end:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}
