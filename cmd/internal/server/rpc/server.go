package rpc

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/plangate/plangate/cmd/internal/server/door"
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
		s.handlers[wholePrefix+tool.Name] = wholeHandler(toolbox, tool.Name)
	}
	s.addApprovals(front.Engine)
	s.handlers[methodTofuJSON] = tofuJSONHandler(front.Engine)
	s.handlers[methodDiscover] = typed(func(context.Context, engine.Caller, struct{}) (document, error) {
		return discover()
	})
	return s
}

func wholeHandler(toolbox *tools.Toolbox, tool string) door.Handler {
	return func(ctx context.Context, caller engine.Caller, _ string, params json.RawMessage) (json.RawMessage, error) {
		return toolbox.CallWhole(ctx, caller, tool, params)
	}
}

// Peer is who is at the other end of a connection.
type Peer struct {
	Actor string
	// Nameable is set when the client may add a name of its own to the actor, as ACTOR/NAME.
	Nameable bool
	// ReadOnly is set when its token is.
	ReadOnly bool
	// PID is the process that an unnamed client is named after.
	PID int
}

// ServeStream serves one connection whose messages are framed with Content-Length.
// When the input ends it calls inputEnded, and returns once the requests it has are answered.
func (s *Server) ServeStream(life door.Lifetime, in io.Reader, out io.Writer, peer Peer, inputEnded func()) error {
	send := func(message []byte, _ bool) error { return writeFrame(out, message) }
	session := s.newSession(life, peer, true, send)
	session.connection = rand.Text()
	reader := bufio.NewReader(in)
	err := life.Receive(func() (door.Message, error) {
		for {
			session.stream.outbox.AwaitRoom()
			message, err := readFrame(reader, s.front.Limits.RequestBytes)
			if !errors.Is(err, errNoLength) {
				return message, err
			}
			session.stream.refuse(nil, protocolError(jsonrpc2.CodeParseError, err))
		}
	}, session.receive)
	inputEnded()
	session.end()
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
