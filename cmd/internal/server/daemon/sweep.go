package daemon

import (
	"time"

	"github.com/plangate/plangate/cmd/internal/server/notify"
	"github.com/plangate/plangate/engine"
)

// sweepDrift counts its interval from the end of a sweep, so that a slow one never runs back to back.
func (d *daemon) sweepDrift() {
	for {
		select {
		case <-d.life.Closing.Done():
			return
		case <-time.After(d.DriftEvery):
			d.metrics.sweeps.WithLabelValues(d.sweep()).Inc()
		}
	}
}

// sweep reads the records that are due. It plans nothing, so nobody's pending edit can stop it.
func (d *daemon) sweep() (outcome string) {
	outcome = "error" // It stays so after a panic.
	defer d.front.Survive("the drift sweep")
	ctx := d.life.Closing
	logger := d.front.Logger
	caller := engine.Caller{Actor: "plangate:drift-sweep", Command: "drift"}
	report, err := d.front.Engine.Drift(ctx, caller, engine.DriftRequest{Due: true})
	if err != nil {
		if ctx.Err() == nil { // A daemon that stops cuts its sweep short.
			logger.Error("the drift sweep failed", "error", err)
		}
		return outcome
	}
	d.metrics.drifted.Set(float64(len(report.Drifted)))
	logger.Info("drift sweep", "read", len(report.Read), "drifted", len(report.Drifted))
	if len(report.Unread) > 0 {
		logger.Error("the drift sweep could not read everything",
			"unread", len(report.Unread), "error", report.Unread[0].Message)
	}
	if len(report.Drifted) == 0 && len(report.Unread) > 0 {
		return "error"
	}
	if len(report.Drifted) == 0 {
		return "clean"
	}
	if d.Webhook != "" {
		if err := notify.PostDrift(ctx, d.Webhook, report); err != nil {
			logger.Error("the drift report was not delivered", "error", err)
			return "webhook_error"
		}
	}
	return "drift"
}
