package pacing

import (
	"runtime"
	"runtime/metrics"
	"testing"
)

func TestPercent(t *testing.T) {
	for live, want := range map[uint64]int{0: 850, 4 << 20: 850, 64 << 20: 100, 256 << 20: 62, 3200 << 20: 28} {
		if got := percent(Slack, live); got != want {
			t.Errorf("with %d bytes live, the percentage is %d, not %d", live, got, want)
		}
	}
}

func TestThePercentageFollowsWhatIsLive(t *testing.T) {
	t.Setenv("GOGC", "")
	Start(Slack)
	collectUntil := func(reached func(percent uint64) bool) {
		samples := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for metrics.Read(samples); !reached(samples[0].Value.Uint64()); metrics.Read(samples) {
			runtime.GC()
		}
	}
	held := make([]byte, 128<<20)
	collectUntil(func(percent uint64) bool { return percent <= 75 })
	runtime.KeepAlive(held)
	collectUntil(func(percent uint64) bool { return percent > 400 })
}
