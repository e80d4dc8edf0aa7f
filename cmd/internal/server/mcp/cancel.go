package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"sync"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"github.com/plangate/plangate/cmd/internal/server/door"
)

// inFlight holds the requests that a client can cancel.
type inFlight struct {
	requests sync.Map // requestKey to *context.CancelCauseFunc
}

// requestKey names a request. An id means something only to the client that chose it.
type requestKey struct{ client, id string }

// start registers a request. The caller calls done when it has ended.
func (f *inFlight) start(ctx context.Context, client string, message door.Message) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	key := requestKey{client, string(message.ID())}
	f.requests.LoadOrStore(key, &cancel)
	return ctx, func() {
		f.requests.CompareAndDelete(key, &cancel)
		cancel(nil)
	}
}

// cancels reports whether a message is a cancellation, and carries it out.
func (f *inFlight) cancels(client string, message door.Message) bool {
	if message.Method() != string(mcpgo.MethodNotificationCancelled) || message.ID() != nil {
		return false
	}
	var notification struct {
		Params struct {
			RequestID json.RawMessage `json:"requestId"`
			Reason    any             `json:"reason"`
		} `json:"params"`
	}
	if json.Unmarshal(message.Data, &notification) == nil {
		if cancel, ok := f.requests.Load(requestKey{client, string(notification.Params.RequestID)}); ok {
			(*cancel.(*context.CancelCauseFunc))(cancellationFor(notification.Params.Reason))
		}
	}
	return true
}

// timeoutWords is how the official clients word a cancellation that their own timeout caused.
var timeoutWords = regexp.MustCompile(`(?i)timed? ?out|deadline`)

// cancellationFor returns the cause of a call's end. After a timeout a retry is likely, and a long call waits for it.
func cancellationFor(reason any) error {
	if words, _ := reason.(string); timeoutWords.MatchString(words) {
		return fmt.Errorf("%w: %w", door.ErrCancelled, context.DeadlineExceeded)
	}
	return door.ErrCancelled
}
