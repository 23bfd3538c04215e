//go:build !purego

package index

import "golang.org/x/sys/cpu"

func classify(masks []uint64, text []byte) (ascii bool) {
	if cpu.X86.HasAVX2 {
		return classifyAVX2(masks, text[:len(masks)*64])
	}
	return classifyPortable(masks, text)
}

//go:noescape
func classifyAVX2(masks []uint64, text []byte) (ascii bool)
