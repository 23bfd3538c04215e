package main

import (
	"os"
	"runtime/debug"
)

// How far garbage may grow, as GOGC counts it.
const (
	loadGCPercent   = 25 // in a build or update, whose heap is mostly chunks
	lookupGCPercent = 20 // in any other process that may hold look-up files
)

// ballast keeps a small heap from being collected every few megabytes. It is never touched, so it takes no memory.
var ballast []byte //nolint:unused // It only has to be reachable.

const ballastBytes = 48 << 20

// collectEarly is for a heap of a few large buffers without pointers, such as chunks and look-up files.
// Collecting it costs little, and by default Go would let garbage grow to its size. The user's GOGC wins.
func collectEarly(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
		ballast = make([]byte, ballastBytes)
	}
}
