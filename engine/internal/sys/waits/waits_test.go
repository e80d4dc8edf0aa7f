package waits_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/internal/sys/waits"
)

func TestATimeoutIsLoggedAndCounted(t *testing.T) {
	var log strings.Builder
	reporter := waits.NewReporter(slog.New(slog.NewTextHandler(&log, nil)))
	reporter.TimedOut(waits.Provider, time.Minute, "call", "ReadResource")

	if want := "on=provider bound=1m0s call=ReadResource"; !strings.Contains(log.String(), want) {
		t.Errorf("the log is %q, want %q in it", log.String(), want)
	}
	if reporter.Count(waits.Provider) != 1 || reporter.Count(waits.Worker) != 0 {
		t.Error("the timeout was not counted for the provider alone")
	}
}
