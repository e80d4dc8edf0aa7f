package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/tools"
)

// session answers the requests of one client's connection, or of one HTTP request.
type session struct {
	server *Server
	life   door.Lifetime
	peer   Peer
	// canNotify is set when notifications can reach the client.
	canNotify bool
	// connection is empty for a session that lasts for one HTTP request.
	connection string

	stream *stream
	conn   *jsonrpc2.Conn

	mu           sync.Mutex
	running      map[*jsonrpc2.Request]context.CancelCauseFunc // guarded by mu
	subscription *subscription                                 // guarded by mu
	actor        string                                        // guarded by mu; fixed by the first call
}

func (s *Server) newSession(life door.Lifetime, peer Peer, canNotify bool, send door.Sender) *session {
	stream := newStream(s.front.NewOutbox(life, func() string { return peer.Actor }, send))
	handler := &session{
		server:    s,
		life:      life,
		peer:      peer,
		canNotify: canNotify,
		stream:    stream,
		running:   map[*jsonrpc2.Request]context.CancelCauseFunc{},
	}
	handler.conn = jsonrpc2.NewConn(context.Background(), stream, handler,
		jsonrpc2.OnRecv(stream.restoreSpelling),
		jsonrpc2.OnSend(stream.noteOutgoing),
		jsonrpc2.SetLogger(slog.NewLogLogger(s.front.Logger.Handler(), slog.LevelWarn)))
	return handler
}

// receive gives a message to the stream, unless it is over the limits.
func (s *session) receive(message door.Message) {
	refusal := s.server.front.Screen(s.life.Aborted, message, func() string { return s.peer.Actor })
	if refusal != nil {
		s.stream.refuse(message.ID(), wireError(refusal))
		return
	}
	s.stream.receive(message.Data)
}

// awaitAnswers waits until every request that was received is finished.
func (s *session) awaitAnswers() { s.life.Await(&s.stream.unfinished) }

// end waits for the answers that are due, and frees the session.
func (s *session) end() {
	s.awaitAnswers()
	s.unsubscribe()
	s.stream.outbox.Flush()
	close(s.stream.requests)
	<-s.conn.DisconnectNotify()
}

// Handle implements [jsonrpc2.Handler]. Methods that change the session run in the order of their requests,
// and all others side by side.
func (s *session) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	ctx := s.begin(request)
	if handle := s.ownHandler(request.Method); handle != nil {
		s.answer(request, func() (json.RawMessage, *jsonrpc2.Error) {
			result, err := handle(ctx, engine.Caller{}, request.Method, paramsOf(request))
			if err != nil {
				return nil, wireError(engine.AsError(err, engine.StateError))
			}
			return result, nil
		})
		return
	}
	caller := s.caller(request.Method)
	go s.answer(request, func() (json.RawMessage, *jsonrpc2.Error) {
		endTurn := s.stream.awaitTurn(request)
		defer endTurn()
		return s.run(ctx, caller, request)
	})
}

// caller fixes the session's actor, and returns it as the caller of a method.
func (s *session) caller(method string) engine.Caller {
	return engine.Caller{
		Actor:      s.fixActor(s.peer.Actor),
		ReadOnly:   s.peer.ReadOnly,
		PID:        s.peer.PID,
		Command:    method,
		Connection: s.connection,
	}
}

// answer replies to a request with what handle returns, or with an internal error if it panics.
func (s *session) answer(request *jsonrpc2.Request, handle func() (json.RawMessage, *jsonrpc2.Error)) {
	defer s.server.front.Survive("a reply")
	var result json.RawMessage
	var failure *jsonrpc2.Error
	if bug := s.server.front.Contain("a request", func() { result, failure = handle() }); bug != nil {
		failure = wireError(bug)
	}
	s.reply(request, result, failure)
}

// begin returns the context of a request, which its client can cancel until the reply.
func (s *session) begin(request *jsonrpc2.Request) context.Context {
	ctx, cancel := context.WithCancelCause(s.life.Aborted)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[request] = cancel
	return ctx
}

// cancel cancels the requests that the client gave this id.
func (s *session) cancel(id json.RawMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for request, cancel := range s.running {
		if !request.Notif && request.ID == spelledID(id) {
			cancel(door.ErrCancelled)
		}
	}
}

// reply ends a request, with its failure if it has one. A notification gets no response.
func (s *session) reply(request *jsonrpc2.Request, result json.RawMessage, failure *jsonrpc2.Error) {
	defer s.stream.finish(request)
	s.mu.Lock()
	s.running[request](nil)
	delete(s.running, request)
	s.mu.Unlock()
	if request.Notif {
		return
	}
	answer := &jsonrpc2.Response{ID: request.ID, Meta: request.Meta, Error: failure}
	if failure == nil {
		answer.Result = &result
	}
	_ = s.conn.SendResponse(s.life.Aborted, answer) // It fails only when the session has ended.
}

func (s *session) run(
	ctx context.Context, caller engine.Caller, request *jsonrpc2.Request,
) (json.RawMessage, *jsonrpc2.Error) {
	handle, found := s.server.handlers[request.Method]
	if !found {
		return nil, codedError(jsonrpc2.CodeMethodNotFound, unknownMethod(request.Method))
	}
	arguments, token := splitMeta(paramsOf(request))
	if token != nil && s.canNotify {
		caller.Progress = func(event engine.Event) {
			value := progressValue{Event: event, Done: event.Done, Total: event.Total}
			_ = s.conn.Notify(ctx, notifyProgress, progress{Token: token, Value: value})
		}
	}
	result, failure := s.server.front.Call(ctx, handle, caller, request.Method, arguments)
	switch {
	case failure == nil:
		return result, nil
	case failure.Name == engine.Interrupted && errors.Is(context.Cause(ctx), door.ErrCancelled):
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
