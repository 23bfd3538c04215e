package index

import (
	"math"
	"math/bits"
	"slices"
)

const (
	// Values are gathered and scanned together, which spreads the cost of a scan over many short
	// ones. This much stays in the first-level cache.
	batchSize = 8 << 10
	// Room for the words that recur in a row group, in 128 KiB.
	recentBits = 14
)

// Builder makes the filter of one row group after another. Its zero value is ready for use.
type Builder struct {
	batch     []byte   // values not yet scanned, a space after each
	folded    []byte   // the batch, when it is not all ASCII
	unescaped []byte   // see AddJSON
	masks     []uint64 // a bit for each byte of the batch that is in a word
	edges     []uint32 // where the batch's words start and end
	keys      []Key    // every word so far, with most repeats left out
	recent    *[1 << recentBits]Key
	counter   []uint64
}

// Add adds the words of text, which it does not keep.
func (b *Builder) Add(text []byte) {
	b.batch = append(append(b.batch, text...), ' ')
	if len(b.batch) >= batchSize {
		b.scan()
	}
}

// Finish returns the filter of all that was added, in new memory, and starts afresh.
func (b *Builder) Finish() Filter {
	b.scan()
	blocks := b.distinctKeys()*bitsPerWord/(8*blockSize) + 1
	filter := make(Filter, blocks*blockSize)
	for _, key := range b.keys {
		filter.add(key)
	}
	b.keys = b.keys[:0]
	clear(b.recent[:])
	return filter
}

// scan turns the batch into keys.
func (b *Builder) scan() {
	if !b.classify() {
		b.folded = appendFolded(b.folded[:0], b.batch)
		b.batch, b.folded = b.folded, b.batch
		b.classify()
	}
	b.findEdges()
	b.hashWords()
	b.batch = b.batch[:0]
}

// classify pads the batch with zeros, which are in no word, and fills b.masks.
func (b *Builder) classify() (ascii bool) {
	masks := len(b.batch)/64 + 1
	b.batch = append(b.batch, make([]byte, 64+hashPadding)...)
	b.masks = slices.Grow(b.masks[:0], masks)[:masks]
	return classify(b.masks, b.batch)
}

// findEdges lists the places where the masks change: the start of a word, its end, and so on.
func (b *Builder) findEdges() {
	edges := slices.Grow(b.edges[:0], 64*len(b.masks))[:64*len(b.masks)]
	var count int
	var before uint64
	for i, mask := range b.masks {
		changes := mask ^ (mask<<1 | before)
		before = mask >> 63
		base := uint32(i * 64)
		// Writing eight at a time, needed or not, is cheaper than a branch on each.
		for at := count; ; at += 8 {
			out := (*[8]uint32)(edges[at:])
			count += min(bits.OnesCount64(changes), 8)
			out[0], changes = base+uint32(bits.TrailingZeros64(changes)), changes&(changes-1)
			out[1], changes = base+uint32(bits.TrailingZeros64(changes)), changes&(changes-1)
			out[2], changes = base+uint32(bits.TrailingZeros64(changes)), changes&(changes-1)
			out[3], changes = base+uint32(bits.TrailingZeros64(changes)), changes&(changes-1)
			out[4], changes = base+uint32(bits.TrailingZeros64(changes)), changes&(changes-1)
			out[5], changes = base+uint32(bits.TrailingZeros64(changes)), changes&(changes-1)
			out[6], changes = base+uint32(bits.TrailingZeros64(changes)), changes&(changes-1)
			out[7], changes = base+uint32(bits.TrailingZeros64(changes)), changes&(changes-1)
			if changes == 0 {
				break
			}
		}
	}
	b.edges = edges[:count]
}

// hashWords appends the key of each word that is not among the recent ones.
func (b *Builder) hashWords() {
	if b.recent == nil {
		b.recent = new([1 << recentBits]Key)
	}
	text, edges, recent, count := b.batch, b.edges, b.recent, len(b.keys)
	keys := slices.Grow(b.keys, len(edges)/2)[:count+len(edges)/2]
	for i := 1; i < len(edges); i += 2 {
		start, size := int(edges[i-1]), int(edges[i]-edges[i-1])
		var key Key
		if size <= 16 {
			word := (*[16]byte)(text[start : start+16])
			key = hashStep(0, le.Uint64(word[:]), le.Uint64(word[8:]), size)
		} else {
			key = hashWord(text[start:], size)
		}
		slot := &recent[key>>(64-recentBits)]
		keys[count] = key
		if *slot != key {
			count++
		}
		*slot = key
	}
	b.keys = keys[:count]
}

// distinctKeys estimates the number of distinct keys by linear counting.
func (b *Builder) distinctKeys() int {
	width := bits.Len(uint(len(b.keys) | 4095)) // More bits than keys, so some stay clear.
	b.counter = append(b.counter[:0], make([]uint64, 1<<width/64)...)
	for _, key := range b.keys {
		bit := uint64(key) * 0x9e3779b97f4a7c15 >> ((64 - width) & 63)
		b.counter[bit/64] |= 1 << (bit % 64)
	}
	var set int
	for _, word := range b.counter {
		set += bits.OnesCount64(word)
	}
	size := float64(uint64(1) << width)
	return int(-size * math.Log1p(-float64(set)/size))
}
