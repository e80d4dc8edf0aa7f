package worker

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// exitMemory is the exit code of a worker that passed its memory limit.
	exitMemory = 86
	// memoryPeriod is how often a busy worker measures itself.
	memoryPeriod = 5 * time.Millisecond
)

// memoryGuard ends the process when the Go runtime holds more than the limit.
type memoryGuard struct{ ticker *time.Ticker }

func guardMemory(limit int64) memoryGuard {
	// The collector works harder as the limit nears, so garbage alone does not reach it.
	debug.SetMemoryLimit(limit / 4 * 3)
	// One allocation can outrun any measurement, so the kernel refuses what lies well beyond.
	capAddressSpace(2*uint64(limit) + 512<<20)

	guard := memoryGuard{time.NewTicker(memoryPeriod)}
	guard.rest()
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for range guard.ticker.C {
			metrics.Read(samples)
			if samples[0].Value.Uint64()-samples[1].Value.Uint64() > uint64(limit) {
				os.Exit(exitMemory)
			}
		}
	}()
	return guard
}

func (g memoryGuard) watch() { g.ticker.Reset(memoryPeriod) }

func (g memoryGuard) rest() { g.ticker.Stop() }
