//go:build !amd64 || purego

package index

func classify(masks []uint64, text []byte) (ascii bool) { return classifyPortable(masks, text) }
