package rpc

import (
	"bytes"
	"net/http"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
)

const (
	jsonType   = door.JSONType
	streamType = door.StreamType
)

// ServeMessage answers the one message of an HTTP request, whose origin and token the caller has checked.
// For a client that accepts an event stream, the answer becomes one when there is a notification to send.
// Closing the request cancels it.
func (s *Server) ServeMessage(
	life door.Lifetime, w http.ResponseWriter, r *http.Request, bearer engine.Caller, message door.Message,
) {
	// A plain answer stays plain however long it takes: the client may have asked for no notification.
	live := door.KeepAlive(w, door.KeepAliveEvery, false)
	defer live.Close()
	canNotify := door.AcceptsEvents(r)
	out := door.HTTPSender{To: live}
	// A subscription is answered before its first notification, so its stream cannot wait for one.
	out.Events = canNotify && bytes.Contains(message.Data, []byte(`"`+methodSubscribe+`"`))
	session := s.newSession(life, Peer{Actor: bearer.Actor, ReadOnly: bearer.ReadOnly}, canNotify, out.Send)
	session.receive(message)
	session.awaitAnswers()
	if sub := session.subscribed(); sub != nil {
		<-sub.ended
	}
	session.end()
	session.stream.outbox.Stop()
	if !out.Started() {
		live.WriteHeader(http.StatusNoContent)
	}
}
