package mcp

import (
	"context"
	"strings"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"github.com/plangate/plangate/engine"
)

// A client shows only the latest notification, so after the first few they are thinned.
const (
	progressBurst    = 50
	progressInterval = 100 * time.Millisecond
)

// progressTo turns events into notifications. Their number has to rise with each one,
// so it counts events, and no total is given.
func progressTo(ctx context.Context, token mcpgo.ProgressToken) func(engine.Event) {
	var events int
	var sent time.Time
	return func(event engine.Event) {
		events++
		tooSoon := events > progressBurst && time.Since(sent) < progressInterval
		if tooSoon || ctx.Err() != nil {
			return
		}
		sent = time.Now()
		peerOf(ctx).notify(ctx, "notifications/progress", map[string]any{
			"progressToken": token, "progress": events, "message": describeEvent(event),
		})
	}
}

func describeEvent(event engine.Event) string {
	var parts []string
	for _, part := range []string{event.Addr, strings.TrimSpace(event.Kind + " " + event.Phase), event.Message} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ": ")
}
