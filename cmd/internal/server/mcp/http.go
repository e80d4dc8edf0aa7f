package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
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
	return func(
		life door.Lifetime, w http.ResponseWriter, r *http.Request, bearer engine.Caller, message door.Message,
	) {
		live := door.KeepAlive(w, door.KeepAliveEvery, door.AcceptsEvents(r))
		defer live.Close()
		w = live
		actor := bearer.Actor
		if failure := s.front.Screen(r.Context(), message, func() string { return actor }); failure != nil {
			w.Header().Set("Content-Type", jsonType)
			if message.ID() == nil {
				w.WriteHeader(http.StatusRequestEntityTooLarge)
			}
			_ = json.NewEncoder(w).Encode(refusal(message, failure)) // A client that left needs no answer.
			return
		}
		session := r.Header.Get(server.HeaderKeySessionID)
		client := actor + "\n" + session
		bearer.Connection = session
		r.Header.Del(server.HeaderKeySessionID)
		if isBatch(message) {
			s.serveBatch(life, w, r, bearer, client, message)
			return
		}
		if message.Method() == string(mcpgo.MethodInitialize) {
			w.Header().Set(server.HeaderKeySessionID, newSessionID(message))
		}
		if s.inFlight.cancels(client, message) || answersOffer(message) {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		from := httpPeer{server: s, bearer: bearer}
		if strings.HasSuffix(session, opensURLsMark) && door.AcceptsEvents(r) {
			from.offers = live
		}
		ctx := context.WithValue(life.Aborted, peerKey{}, peer(from))
		ctx, done := s.inFlight.start(ctx, client, message)
		defer done()
		if message.ID() != nil {
			w.Header().Set("Content-Type", door.StreamType) // A cancelled request ends as an empty stream.
		}
		r.Body = io.NopCloser(bytes.NewReader(message.Data))
		transport.ServeHTTP(deliveredResponse{live, s.front, actor}, r.WithContext(ctx))
	}
}

// opensURLsMark ends the session id of a client that can open a URL. So any daemon knows it, and none keeps it.
const opensURLsMark = "-url"

// newSessionID returns an id that tells apart the request ids of clients that share a token. It grants nothing.
func newSessionID(initialize door.Message) string {
	if handshakeOpensURLs(initialize) {
		return rand.Text() + opensURLsMark
	}
	return rand.Text()
}

// lastBatchRevision is the last revision of the protocol that has batches.
// It is also the last whose requests do not name their revision.
const lastBatchRevision = "2025-03-26"

// serveBatch answers a list of messages with a list, or with an event stream if a call reports progress.
func (s *Server) serveBatch(
	life door.Lifetime, w http.ResponseWriter, r *http.Request, bearer engine.Caller, client string, batch door.Message,
) {
	if err := checkBatch(r.Header.Get(server.HeaderKeyProtocolVersion), batch); err != nil {
		w.Header().Set("Content-Type", jsonType)
		w.WriteHeader(http.StatusBadRequest)
		_ = json.NewEncoder(w).Encode(invalidRequest(err)) // A client that left needs no answer.
		return
	}
	out := door.HTTPSender{To: w}
	outbox := s.front.NewOutbox(life, func() string { return bearer.Actor }, out.Send)
	ctx := context.WithValue(life.Aborted, peerKey{}, peer(batchPeer{bearer, outbox, door.AcceptsEvents(r)}))
	answer := s.startBatch(ctx, client, batch, outbox)
	answer()
	outbox.Flush()
	outbox.Stop()
	if !out.Started() {
		w.WriteHeader(http.StatusAccepted)
	}
}

func checkBatch(revision string, batch door.Message) error {
	// Revisions are dates, so they sort as text.
	if revision > lastBatchRevision {
		return fmt.Errorf("revisions after %s have no batches; send each message in a request of its own",
			lastBatchRevision)
	}
	_, err := door.SplitBatch(batch.Data)
	return err
}

// batchPeer is the client of a batch over HTTP.
type batchPeer struct {
	bearer    engine.Caller
	outbox    *door.Outbox
	canNotify bool
}

func (p batchPeer) caller(context.Context) engine.Caller { return p.bearer }

func (p batchPeer) notify(_ context.Context, method string, params map[string]any) {
	if p.canNotify {
		p.outbox.Progress(notification(method, params))
	}
}

// offerSender is nil, since the revisions with batches have no offers of a URL.
func (batchPeer) offerSender() func(mcpgo.JSONRPCRequest) { return nil }

// deliveredResponse counts what mcp-go writes against its actor's limit, for as long as it goes unread.
type deliveredResponse struct {
	*door.LiveResponse
	front *door.Front
	actor string
}

func (d deliveredResponse) Write(p []byte) (n int, err error) {
	err = d.front.Deliver(d.actor, 1, func() error {
		n, err = d.LiveResponse.Write(p)
		return err
	})
	return n, err
}

// httpPeer is the client of a single message over HTTP.
type httpPeer struct {
	server *Server
	bearer engine.Caller
	// offers is the response, if the client can take an offer in it.
	offers *door.LiveResponse
}

func (p httpPeer) caller(context.Context) engine.Caller { return p.bearer }

func (p httpPeer) notify(ctx context.Context, method string, params map[string]any) {
	_ = p.server.protocol.SendNotificationToClient(ctx, method, params) // Progress may be lost.
}

func (p httpPeer) offerSender() func(mcpgo.JSONRPCRequest) {
	if p.offers == nil {
		return nil
	}
	return func(request mcpgo.JSONRPCRequest) {
		event, _ := json.Marshal(request) // It holds only plain data.
		p.offers.Interject(event)
	}
}
