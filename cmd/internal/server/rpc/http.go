package rpc

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"github.com/plangate/plangate/cmd/internal/server/door"
)

const (
	jsonType   = "application/json"
	streamType = "text/event-stream"
)

// ServeMessage answers the one message of an HTTP request, whose origin and token the caller has checked.
// For a client that accepts an event stream, the answer becomes one when there is a notification to send.
// Closing the request cancels it.
func (s *Server) ServeMessage(
	life door.Lifetime, w http.ResponseWriter, r *http.Request, actor string, message door.Message,
) {
	canNotify := strings.Contains(r.Header.Get("Accept"), streamType)
	out := httpWriter{w: w}
	// A subscription is answered before its first notification, so its stream cannot wait for one.
	out.events = canNotify && bytes.Contains(message.Data, []byte(`"`+methodSubscribe+`"`))
	session := s.newSession(life, Peer{Actor: actor}, canNotify, out.send)
	session.receive(message)
	session.awaitAnswers()
	if sub := session.subscribed(); sub != nil {
		<-sub.ended
	}
	session.end()
	session.stream.stopWriting()
	if !out.started {
		w.WriteHeader(http.StatusNoContent)
	}
}

// httpWriter answers with plain JSON, or with an event stream if its first message is a notification.
type httpWriter struct {
	w       http.ResponseWriter
	started bool
	events  bool
}

func (h *httpWriter) send(message []byte, notification bool) error {
	if !h.started {
		h.started = true
		h.events = h.events || notification
		h.w.Header().Set("Content-Type", jsonType)
		if h.events {
			h.w.Header().Set("Content-Type", streamType)
			h.w.Header().Set("Cache-Control", "no-cache")
		}
	}
	if !h.events {
		_, err := h.w.Write(append(message, '\n'))
		return err
	}
	if _, err := fmt.Fprintf(h.w, "data: %s\n\n", message); err != nil {
		return err
	}
	return http.NewResponseController(h.w).Flush()
}
