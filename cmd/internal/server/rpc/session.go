package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/policy/plaintext"
)

// batchParallelism bounds the calls of one batch that run together, so that a long batch stays within its actor's limit.
const batchParallelism = 8

// session is one client's connection, or one HTTP request. To its [jsonrpc2.Conn] it is the stream and the handler.
type session struct {
	server *Server
	life   door.Lifetime
	peer   Peer
	// streams is set when notifications can reach the client.
	streams bool

	conn     *jsonrpc2.Conn
	requests chan []byte
	// open counts the messages that are not answered yet.
	open sync.WaitGroup

	writing sync.Mutex
	send    func(message []byte) error // guarded by writing; nil once the session has ended

	mu           sync.Mutex
	serial       uint64           // guarded by mu
	calls        map[uint64]*call // by serial; guarded by mu
	subscription *subscription    // guarded by mu
	actor        string           // guarded by mu; fixed by the first call
}

// exchange is one message and its answer. Its fields are guarded by the session's mu.
type exchange struct {
	batch     bool
	waiting   int
	responses []response
	slots     chan struct{}
}

// call is a request that the Conn has been given under a serial number.
type call struct {
	request
	exchange *exchange
	ctx      context.Context
	cancel   context.CancelCauseFunc
}

func (s *Server) newSession(life door.Lifetime, peer Peer, streams bool, send func([]byte) error) *session {
	c := &session{
		server: s, life: life, peer: peer, streams: streams, send: send,
		requests: make(chan []byte), calls: map[uint64]*call{},
	}
	logger := slog.NewLogLogger(s.front.Logger.Handler(), slog.LevelWarn)
	c.conn = jsonrpc2.NewConn(context.Background(), c, c, jsonrpc2.SetLogger(logger))
	return c
}

// end waits for the answers that are due, and frees the session.
func (s *session) end() {
	s.life.Await(&s.open)
	s.unsubscribe()
	close(s.requests)
	<-s.conn.DisconnectNotify()
}

// receive answers a message that is no request, and passes on the requests in any other.
func (s *session) receive(message door.Message) {
	if refusal := s.server.front.Screen(s.life.Aborted, engine.Caller{Actor: s.peer.Actor}, message); refusal != nil {
		s.write(failed(message.ID(), wireError(refusal)))
		return
	}
	data := bytes.TrimSpace(plaintext.Decode(message.Data))
	if !json.Valid(data) {
		s.write(failed(nil, protocolError(jsonrpc2.CodeParseError, errors.New("the message is not valid JSON"))))
		return
	}
	members, e := []json.RawMessage{data}, &exchange{batch: data[0] == '[', slots: make(chan struct{}, batchParallelism)}
	if e.batch {
		var err error
		if members, err = door.SplitBatch(data); err != nil {
			s.write(failed(nil, protocolError(jsonrpc2.CodeInvalidRequest, err)))
			return
		}
	}
	s.open.Add(1)
	e.waiting = len(members)
	for _, member := range members {
		if r, err := parseRequest(member); err != nil {
			s.settle(e, new(failed(r.id, protocolError(jsonrpc2.CodeInvalidRequest, err))))
		} else {
			s.dispatch(e, r)
		}
	}
}

// dispatch gives a request to the Conn. Even a notification gets an id, so that its end is known.
// The parameters stay behind: the Conn would decode them, and lose a repeated name.
func (s *session) dispatch(e *exchange, r request) {
	c := &call{request: r, exchange: e}
	c.ctx, c.cancel = context.WithCancelCause(s.life.Aborted)
	s.mu.Lock()
	s.serial++
	id := jsonrpc2.ID{Num: s.serial}
	s.calls[id.Num] = c
	s.mu.Unlock()
	message, _ := json.Marshal(jsonrpc2.Request{ID: id, Method: r.method}) // A number and a string.
	s.requests <- message
}

// settle notes that one request of an exchange has ended, and answers the exchange after its last.
func (s *session) settle(e *exchange, r *response) {
	s.mu.Lock()
	if r != nil {
		e.responses = append(e.responses, *r)
	}
	e.waiting--
	last := e.waiting == 0
	s.mu.Unlock()
	if !last {
		return
	}
	defer s.open.Done()
	switch {
	case len(e.responses) == 0:
	case e.batch:
		s.write(e.responses)
	default:
		s.write(e.responses[0])
	}
}

// cancel cancels the calls that the client gave the id.
func (s *session) cancel(id json.RawMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.calls {
		if id != nil && bytes.Equal(c.id, id) {
			c.cancel(door.ErrCancelled)
		}
	}
}

func (s *session) write(message any) {
	data, err := json.Marshal(message)
	s.writing.Lock()
	defer s.writing.Unlock()
	if err == nil && s.send != nil {
		err = s.send(data)
	}
	if err != nil {
		s.server.front.Logger.Debug("the client can no longer be written to", "actor", s.peer.Actor, "error", err)
		s.send = nil
		s.life.Close()
	}
}

// ReadObject implements [jsonrpc2.ObjectStream].
func (s *session) ReadObject(into any) error {
	message, ok := <-s.requests
	if !ok {
		return io.EOF
	}
	return json.Unmarshal(message, into)
}

// WriteObject implements [jsonrpc2.ObjectStream]. It gives a response its client's id back.
func (s *session) WriteObject(object any) error {
	data, err := json.Marshal(object)
	if err != nil {
		return err
	}
	var r response
	if err := json.Unmarshal(data, &r); err != nil {
		return err
	}
	var serial uint64
	if json.Unmarshal(r.ID, &serial) != nil {
		s.write(json.RawMessage(data)) // A notification.
		return nil
	}
	s.mu.Lock()
	c := s.calls[serial]
	delete(s.calls, serial)
	s.mu.Unlock()
	c.cancel(nil)
	if r.ID = c.id; c.id == nil {
		s.settle(c.exchange, nil)
	} else {
		s.settle(c.exchange, &r)
	}
	return nil
}

// Close implements [jsonrpc2.ObjectStream]. The transport is its owner's to close.
func (s *session) Close() error { return nil }
