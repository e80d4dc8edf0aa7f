package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/tools"
)

// Handle implements [jsonrpc2.Handler]. What changes the session is done in the order of the requests.
func (s *session) Handle(_ context.Context, conn *jsonrpc2.Conn, r *jsonrpc2.Request) {
	s.mu.Lock()
	c := s.calls[r.ID.Num]
	s.mu.Unlock()
	reply := func(result json.RawMessage, failure *jsonrpc2.Error) {
		// Each fails only when the session has ended.
		if failure != nil {
			_ = conn.ReplyWithError(c.ctx, r.ID, failure)
		} else {
			_ = conn.Reply(c.ctx, r.ID, result)
		}
	}
	if handle := s.ownHandler(r.Method); handle != nil {
		result, err := handle(c.ctx, engine.Caller{}, r.Method, c.params)
		if err != nil {
			reply(nil, wireError(engine.AsError(err, engine.StateError)))
		} else {
			reply(result, nil)
		}
		return
	}
	caller := engine.Caller{Actor: s.fixActor(s.peer.Actor), Command: r.Method}
	go func() {
		c.exchange.slots <- struct{}{}
		result, failure := s.run(c, caller)
		<-c.exchange.slots
		reply(result, failure)
	}()
}

func (s *session) run(c *call, caller engine.Caller) (json.RawMessage, *jsonrpc2.Error) {
	handle, found := s.server.handlers[c.method]
	if !found {
		return nil, codedError(jsonrpc2.CodeMethodNotFound, unknownMethod(c.method))
	}
	arguments, token := splitMeta(c.params)
	if token != nil && s.streams {
		caller.Progress = func(event engine.Event) {
			_ = s.conn.Notify(c.ctx, notifyProgress, progress{token, progressValue{event, event.Done, event.Total}})
		}
	}
	result, failure := s.server.front.Call(c.ctx, handle, caller, c.method, arguments)
	switch {
	case failure == nil:
		return result, nil
	case failure.Name == engine.Interrupted && errors.Is(context.Cause(c.ctx), door.ErrCancelled):
		return nil, codedError(codeCancelled, failure)
	default:
		return nil, wireError(failure)
	}
}

func unknownMethod(method string) *engine.Error {
	const shown = 80
	var names []string
	for _, tool := range tools.Catalogue() {
		names = append(names, tool.Name)
	}
	method = strings.ToValidUTF8(method[:min(len(method), shown)], "")
	next := fmt.Sprintf("Call %s to list the methods.", methodDiscover)
	if near := engine.Nearest(method, names); near != "" {
		next = fmt.Sprintf("Use %q. %s", near, next)
	}
	return engine.NewError(engine.NotFound, next, fmt.Sprintf("there is no method %q", method))
}
