package index

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
	caseBits = 0x20 * eachByte
)

// classifyPortable sets a bit in masks for each byte of text that is an ASCII letter, digit or
// underscore, or is not ASCII. It reads 64 bytes a mask, and reports whether all were ASCII.
func classifyPortable(masks []uint64, text []byte) (ascii bool) {
	var seen uint64
	for i := range masks {
		var mask uint64
		for at := 0; at < 64; at += 8 {
			eight := le.Uint64(text[i*64+at:])
			seen |= eight
			low := eight &^ highBits
			word := eight | between(low|caseBits, 'a', 'z') | between(low, '0', '9') | between(low, '_', '_')
			mask |= (word & highBits) * 0x0002040810204081 >> 56 << at // Gathers the high bits.
		}
		masks[i] = mask
	}
	return seen&highBits == 0
}

// between sets the high bit of each ASCII byte from first to last; other bits mean nothing.
func between(eight, first, last uint64) uint64 {
	return (eight + (0x80-first)*eachByte) &^ (eight + (0x7f-last)*eachByte)
}
