// Package wait pauses a goroutine in a way that its owner can cut short.
package wait

import (
	"context"
	"time"
)

// Sleep waits for the pause or the end of ctx, and reports whether ctx is still alive.
func Sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}
