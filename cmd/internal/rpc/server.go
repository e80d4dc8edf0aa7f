package rpc

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/plangate/plangate/cmd/internal/door"
	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/tools"
)

// Server answers JSON-RPC requests on any number of connections.
type Server struct {
	front    *door.Front
	handlers map[string]door.Handler
}

// NewServer returns a server for the toolbox, whose engine is the front's.
func NewServer(front *door.Front, toolbox *tools.Toolbox) *Server {
	s := &Server{front: front, handlers: map[string]door.Handler{}}
	for _, tool := range tools.Catalogue() {
		s.handlers[tool.Name] = toolbox.Call
		s.handlers[wholePrefix+tool.Name] = func(ctx context.Context, caller engine.Caller, _ string, params json.RawMessage) (json.RawMessage, error) {
			return toolbox.CallWhole(ctx, caller, tool.Name, params)
		}
	}
	s.addApprovals(front.Engine)
	s.handlers[methodDiscover] = typed(func(context.Context, engine.Caller, struct{}) (document, error) { return discover() })
	return s
}

// Peer is who is at the other end of a connection.
type Peer struct {
	Actor string
	// Nameable is set when the client may add a name of its own to the actor, as ACTOR/NAME.
	Nameable bool
}

// ServeStream serves one connection whose messages are framed with Content-Length.
// When the input ends it calls inputEnded, and returns once the requests it has are answered.
func (s *Server) ServeStream(life door.Lifetime, in io.Reader, out io.Writer, peer Peer, inputEnded func()) error {
	session := s.newSession(life, peer, true, func(message []byte) error { return writeFrame(out, message) })
	reader := bufio.NewReader(in)
	err := life.Receive(func() (door.Message, error) {
		for {
			message, err := readFrame(reader, s.front.Limits.RequestBytes)
			if !errors.Is(err, errNoLength) {
				return message, err
			}
			session.write(failed(nil, protocolError(jsonrpc2.CodeParseError, err)))
		}
	}, session.receive)
	inputEnded()
	session.end()
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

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
	case failure.Name == engine.Interrupted && errors.Is(context.Cause(c.ctx), errCancelled):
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
