package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/plangate/plangate/cmd/internal/server/door"
)

// HTTPHandler serves streamable HTTP. It keeps no session, so any daemon can answer any request.
// The caller has checked the request's origin and token, and read its body.
func (s *Server) HTTPHandler() door.HTTPHandler {
	transport := server.NewStreamableHTTPServer(s.protocol,
		server.WithStateLess(true),
		server.WithDisableStreaming(true),
		server.WithMaxRequestBodyBytes(0), // No bound: the front has screened the message.
		// A page that rebinds a name to loopback has no token, and a proxy on loopback must work.
		server.WithDisableLocalhostProtection(true),
		server.WithStreamableHTTPLogger(s.front.Logger),
	)
	return func(life door.Lifetime, w http.ResponseWriter, r *http.Request, actor string, message door.Message) {
		if failure := s.front.Screen(r.Context(), message, func() string { return actor }); failure != nil {
			w.Header().Set("Content-Type", jsonType)
			if message.ID() == nil {
				w.WriteHeader(http.StatusRequestEntityTooLarge)
			}
			_ = json.NewEncoder(w).Encode(refusal(message, failure)) // A client that left needs no answer.
			return
		}
		// The session id only tells apart the request ids of clients that share a token.
		client := actor + "\n" + r.Header.Get(server.HeaderKeySessionID)
		r.Header.Del(server.HeaderKeySessionID)
		if message.Method() == string(mcpgo.MethodInitialize) {
			w.Header().Set(server.HeaderKeySessionID, rand.Text())
		}
		if s.inFlight.cancels(client, message) {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		ctx := context.WithValue(life.Aborted, peerKey{}, peer(httpPeer{s, actor}))
		ctx, done := s.inFlight.start(ctx, client, message)
		defer done()
		if message.ID() != nil {
			w.Header().Set("Content-Type", "text/event-stream") // A cancelled request ends as an empty stream.
		}
		r.Body = io.NopCloser(bytes.NewReader(message.Data))
		transport.ServeHTTP(w, r.WithContext(ctx))
	}
}

type httpPeer struct {
	server *Server
	name   string
}

func (p httpPeer) actor(context.Context) string { return p.name }

func (p httpPeer) notify(ctx context.Context, method string, params map[string]any) {
	_ = p.server.protocol.SendNotificationToClient(ctx, method, params) // Progress may be lost.
}
