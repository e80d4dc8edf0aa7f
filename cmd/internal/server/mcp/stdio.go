package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/policy/plaintext"
)

// ServeStdio serves one client, a message a line. The end of its input closes life.
// Without an actor, the connection is named after its client.
func (s *Server) ServeStdio(life door.Lifetime, in io.Reader, out io.Writer, actor string) error {
	c := &stdioConn{server: s, life: life, out: out, name: actor}
	reader := bufio.NewReaderSize(in, 64<<10)
	read := func() (door.Message, error) { return readLine(reader, s.front.Limits.RequestBytes) }
	err := life.Receive(read, c.receive)
	life.Close()
	life.Await(&c.calls)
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

	writing sync.Mutex
	out     io.Writer // guarded by writing

	naming sync.Mutex
	name   string // guarded by naming; fixed once it is set
}

func (c *stdioConn) receive(message door.Message) {
	ctx := context.WithValue(c.life.Aborted, peerKey{}, peer(c))
	failure := c.server.front.Screen(ctx, message, func() string { return c.actor(ctx) })
	if failure != nil {
		c.write(refusal(message, failure))
		return
	}
	if message.Data[0] == '[' {
		c.calls.Go(func() { c.answerBatch(ctx, message.Data) })
		return
	}
	if c.server.inFlight.cancels("", message) {
		return
	}
	if message.Method() == string(mcpgo.MethodInitialize) {
		c.nameAfter(message.Data)
		c.write(c.answer(ctx, message.Data))
		return
	}
	ctx, done := c.server.inFlight.start(ctx, "", message)
	c.calls.Go(func() {
		defer done()
		response := c.answer(ctx, message.Data)
		if !errors.Is(context.Cause(ctx), door.ErrCancelled) {
			c.write(response)
		}
	})
}

// answer returns the response to one message, or nil if it takes none.
func (c *stdioConn) answer(ctx context.Context, message []byte) (response mcpgo.JSONRPCMessage) {
	defer func() {
		if cause := recover(); cause != nil { // A message must not end the process, which may be applying.
			c.server.front.Logger.Error("a message could not be handled", "panic", cause)
			response = mcpgo.NewJSONRPCError(mcpgo.NewRequestId(nil), mcpgo.INTERNAL_ERROR,
				"the message could not be handled", nil)
		}
	}()
	session := make(requestSession, 1)
	response = c.server.protocol.HandleMessage(c.server.protocol.WithContext(ctx, session), message)
	if len(session) > 0 {
		c.write(<-session)
	}
	return response
}

// requestSession takes the one notification that mcp-go sends by itself: it acknowledges a
// subscription, which then ends at once, because no list that is served here ever changes.
type requestSession chan mcpgo.JSONRPCNotification

func (requestSession) Initialize()       {}
func (requestSession) Initialized() bool { return true }
func (requestSession) SessionID() string { return "" }

func (s requestSession) NotificationChannel() chan<- mcpgo.JSONRPCNotification { return s }

// answerBatch serves a batch, which revision 2025-03-26 alone allows.
func (c *stdioConn) answerBatch(ctx context.Context, batch []byte) {
	messages, err := door.SplitBatch(batch)
	if err != nil {
		c.write(mcpgo.NewJSONRPCError(mcpgo.NewRequestId(nil), mcpgo.INVALID_REQUEST, err.Error(), nil))
		return
	}
	var responses []mcpgo.JSONRPCMessage
	for _, message := range messages {
		if response := c.answer(ctx, message); response != nil {
			responses = append(responses, response)
		}
	}
	if len(responses) > 0 {
		c.write(responses)
	}
}

func (c *stdioConn) write(message mcpgo.JSONRPCMessage) {
	if message == nil {
		return
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := json.NewEncoder(c.out).Encode(message); err != nil {
		c.server.front.Logger.Warn("the client can no longer be written to", "error", err)
		c.life.Close()
	}
}

func (c *stdioConn) notify(_ context.Context, method string, params map[string]any) {
	c.write(mcpgo.JSONRPCNotification{
		JSONRPC:      mcpgo.JSONRPC_VERSION,
		Notification: mcpgo.Notification{Method: method, Params: mcpgo.NotificationParams{AdditionalFields: params}},
	})
}

func (c *stdioConn) nameAfter(initialize []byte) {
	var request mcpgo.InitializeRequest
	if json.Unmarshal(initialize, &request) == nil {
		c.nameOnce(request.Params.ClientInfo.Name)
	}
}

// actor names a client that made no handshake, as in the newest revisions, after its first call.
func (c *stdioConn) actor(ctx context.Context) string {
	if info := server.RequestProtocolInfoFromContext(ctx); info != nil && info.ClientInfo != nil {
		return c.nameOnce(info.ClientInfo.Name)
	}
	return c.nameOnce("")
}

func (c *stdioConn) nameOnce(client string) string {
	c.naming.Lock()
	defer c.naming.Unlock()
	if c.name == "" {
		c.name = door.AgentName(client)
	}
	return c.name
}
