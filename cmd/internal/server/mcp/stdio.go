package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/policy/plaintext"
)

// ServeStdio serves one client, a message a line. The end of its input closes life.
// Without an actor, the connection is named after its client.
func (s *Server) ServeStdio(life door.Lifetime, in io.Reader, out io.Writer, actor string) error {
	c := &stdioConn{server: s, life: life, name: actor}
	if actor == "" {
		c.pid = s.front.AgentPID()
	}
	c.outbox = s.front.NewOutbox(life, c.nameSoFar, func(message []byte, _ bool) error {
		_, err := out.Write(append(message, '\n'))
		return err
	})
	reader := bufio.NewReaderSize(in, 64<<10)
	read := func() (door.Message, error) {
		c.outbox.AwaitRoom()
		return readLine(reader, s.front.Limits.RequestBytes)
	}
	err := life.Receive(read, c.receive)
	life.Close()
	life.Await(&c.calls)
	c.outbox.Flush()
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// readLine reads the next line that is not blank.
func readLine(reader *bufio.Reader, limit int) (door.Message, error) {
	message := door.NewMessage(limit)
	for {
		chunk, err := reader.ReadSlice('\n')
		if len(message.Data) == 0 {
			chunk = bytes.TrimLeft(plaintext.Decode(chunk), " \t\r\n")
		}
		_, _ = message.Write(bytes.TrimSuffix(chunk, []byte("\n")))
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case len(message.Data) > 0:
			return message, nil
		case err != nil:
			return message, err
		}
	}
}

type stdioConn struct {
	server *Server
	life   door.Lifetime
	calls  sync.WaitGroup
	outbox *door.Outbox
	// opensURLs is what the client said in its handshake.
	opensURLs atomic.Bool
	// pid is the process that an unnamed agent is named after.
	pid int

	naming sync.Mutex
	name   string // guarded by naming; fixed once it is set
}

func (c *stdioConn) receive(message door.Message) {
	defer c.server.front.Survive("a message")
	ctx := context.WithValue(c.life.Aborted, peerKey{}, peer(c))
	failure := c.server.front.Screen(ctx, message, func() string { return c.caller(ctx).Actor })
	if failure != nil {
		c.write(refusal(message, failure))
		return
	}
	if isBatch(message) {
		c.calls.Go(c.server.startBatch(ctx, "", message, c.outbox))
		return
	}
	if c.server.inFlight.cancels("", message) || answersOffer(message) {
		return
	}
	if message.Method() == string(mcpgo.MethodInitialize) {
		c.nameAfter(message.Data)
		c.opensURLs.Store(handshakeOpensURLs(message))
		c.write(c.server.answer(ctx, message, c.outbox))
		return
	}
	ctx, done := c.server.inFlight.start(ctx, "", message)
	c.calls.Go(func() {
		defer done()
		c.write(c.server.answer(ctx, message, c.outbox))
	})
}

func (c *stdioConn) write(response mcpgo.JSONRPCMessage) {
	if response != nil {
		c.outbox.Answer(response, 1)
	}
}

func (c *stdioConn) notify(_ context.Context, method string, params map[string]any) {
	c.outbox.Progress(notification(method, params))
}

func (c *stdioConn) offerSender() func(mcpgo.JSONRPCRequest) {
	if !c.opensURLs.Load() {
		return nil
	}
	return func(request mcpgo.JSONRPCRequest) { c.outbox.Progress(request) }
}

func (c *stdioConn) nameAfter(initialize []byte) {
	var request mcpgo.InitializeRequest
	if json.Unmarshal(initialize, &request) == nil {
		c.nameOnce(request.Params.ClientInfo.Name)
	}
}

// caller names a client that made no handshake, as in the newest revisions, after its first call.
func (c *stdioConn) caller(ctx context.Context) engine.Caller {
	var client string
	if info := server.RequestProtocolInfoFromContext(ctx); info != nil && info.ClientInfo != nil {
		client = info.ClientInfo.Name
	}
	return engine.Caller{Actor: c.nameOnce(client), PID: c.pid}
}

func (c *stdioConn) nameSoFar() string {
	c.naming.Lock()
	defer c.naming.Unlock()
	return c.name
}

func (c *stdioConn) nameOnce(client string) string {
	c.naming.Lock()
	defer c.naming.Unlock()
	if c.name == "" {
		c.name = c.server.front.AgentName(client)
	}
	return c.name
}
