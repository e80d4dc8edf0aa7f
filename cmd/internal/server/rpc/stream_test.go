package rpc

import (
	"context"
	"encoding/json"
	"log/slog"
	"testing"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
)

// openSession serves two methods: echo returns its parameters, and hold does so once release is closed.
func openSession(t *testing.T, release <-chan struct{}) (send func(string), answers <-chan string) {
	echo := func(_ context.Context, _ engine.Caller, _ string, params json.RawMessage) (json.RawMessage, error) {
		return params, nil
	}
	hold := func(_ context.Context, _ engine.Caller, _ string, params json.RawMessage) (json.RawMessage, error) {
		<-release
		return params, nil
	}
	server := &Server{
		front:    &door.Front{MaxCalls: 10, Logger: slog.New(slog.DiscardHandler)},
		handlers: map[string]door.Handler{"echo": echo, "hold": hold},
	}
	written := make(chan string, 10)
	write := func(message []byte, _ bool) error {
		written <- string(message)
		return nil
	}
	session := server.newSession(door.NewLifetime(t.Context()), Peer{Actor: "a"}, true, write)
	t.Cleanup(session.end)
	return func(message string) { session.receive(door.Message{Data: []byte(message)}) }, written
}

func TestARequestReachesItsHandlerAsItWasSpelled(t *testing.T) {
	send, answers := openSession(t, nil)
	for _, c := range []struct{ request, want string }{
		{
			`{"jsonrpc":"2.0","method":"echo","id":1e999,"params":{"b":1.50,"a":1,"a":2}}`,
			`{"jsonrpc":"2.0","id":1e999,"result":{"b":1.50,"a":1,"a":2}}`,
		},
		{
			`{"jsonrpc":"2.0","method":"echo","id":"\u0041","params":[],"result":1}`,
			`{"jsonrpc":"2.0","id":"\u0041","result":[]}`,
		},
		{
			`{"jsonrpc":"2.0","method":"echo","id":null,"params":[],"meta":1}`,
			`{"jsonrpc":"2.0","id":null,"result":[]}`,
		},
	} {
		send(c.request)
		if got := <-answers; got != c.want {
			t.Errorf("%s: got %s, want %s", c.request, got, c.want)
		}
	}
}

func TestBatchesThatShareAnIDKeepTheirOwnAnswers(t *testing.T) {
	release := make(chan struct{})
	send, answers := openSession(t, release)
	send(`[{"jsonrpc":"2.0","method":"hold","id":1,"params":["first"]}]`)
	send(`[{"jsonrpc":"2.0","method":"echo","id":1,"params":["second"]},{"jsonrpc":"2.0","method":"echo","params":[]}]`)
	if got, want := <-answers, `[{"jsonrpc":"2.0","id":1,"result":["second"]}]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	close(release)
	if got, want := <-answers, `[{"jsonrpc":"2.0","id":1,"result":["first"]}]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
