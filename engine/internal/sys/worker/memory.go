package worker

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/plangate/plangate/engine/internal/sys/pacing"
)

const (
	// exitMemory is the exit code of a worker that passed its memory limit.
	exitMemory = 86
	// memoryPeriod is how often a busy worker measures itself.
	memoryPeriod = 5 * time.Millisecond
)

// memoryGuard ends the process when it needs more memory than the limit. Garbage does not count.
type memoryGuard struct{ ticker *time.Ticker }

func guardMemory(limit int64) memoryGuard {
	pacing.Start(uint64(min(limit/32, pacing.Slack)))

	// The collector works harder as the limit nears, so garbage seldom reaches it.
	debug.SetMemoryLimit(limit / 4 * 3)
	// One allocation can outrun any measurement, so the kernel refuses what lies well beyond.
	capAddressSpace(ceiling(limit))

	guard := memoryGuard{time.NewTicker(memoryPeriod)}
	guard.rest()
	go func() {
		for range guard.ticker.C {
			if needsMoreThan(limit) {
				os.Exit(exitMemory)
			}
		}
	}()
	return guard
}

// ceiling is the most that a worker may hold, garbage included.
func ceiling(limit int64) uint64 { return 2*uint64(limit) + 512<<20 }

func (g memoryGuard) watch() { g.ticker.Reset(memoryPeriod) }

func (g memoryGuard) rest() { g.ticker.Stop() }

// needsMoreThan reports whether the process holds more than limit even after a collection.
// On a busy machine the collector falls behind, so what is held before one proves nothing.
func needsMoreThan(limit int64) bool {
	before := measureMemory()
	if before.held <= limit {
		return false
	}
	if uint64(before.held) > ceiling(limit) {
		return true // Not every system enforces the ceiling, and a collection would only delay the end.
	}
	debug.FreeOSMemory()
	after := measureMemory()
	// A collection keeps all that is allocated while it runs. If that is needed, the next measurement counts it.
	meanwhile := after.allocated - before.allocated
	return after.held-meanwhile > limit
}

// memoryUse is in bytes.
type memoryUse struct {
	// held is what the Go runtime has from the system now.
	held int64
	// allocated is the sum of all allocations so far.
	allocated int64
}

func measureMemory() memoryUse {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
		{Name: "/gc/heap/allocs:bytes"},
	}
	metrics.Read(samples)
	return memoryUse{
		held:      int64(samples[0].Value.Uint64() - samples[1].Value.Uint64()),
		allocated: int64(samples[2].Value.Uint64()),
	}
}
