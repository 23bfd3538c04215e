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

// collectEarly is for a heap of a few large buffers without pointers, such as chunks and look-up files.
// Collecting it costs little, and by default Go would let garbage grow to its size. The user's GOGC wins.
func collectEarly(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
