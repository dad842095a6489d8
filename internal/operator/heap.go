package operator

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The heap may grow by leastHeadroom between two collections, which is about what a cycle over 10,000 pods
// allocates. A larger one grows by leastGCPercent: a cycle needs little CPU, and memory is held all the time.
const (
	leastHeadroom  = 24 << 20
	leastGCPercent = 10
)

func gcPercent(liveBytes uint64) int {
	return int(min(max(100*leastHeadroom/max(liveBytes, 1), leastGCPercent), 100))
}

// tuneGC sets the collector's pace anew after each collection, until the context ends. It yields to GOGC.
func tuneGC(ctx context.Context) {
	if os.Getenv("GOGC") != "" || ctx.Err() != nil {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(&live, tuneGC, ctx)
}
