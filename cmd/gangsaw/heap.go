package main

import (
	"os"
	"runtime/debug"
)

// collectEarly is for a heap of a few large buffers without pointers, such as chunks and look-up files.
// Collecting it costs little, and by default Go would let garbage grow to its size. The user's GOGC wins.
func collectEarly() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(20)
	}
}
