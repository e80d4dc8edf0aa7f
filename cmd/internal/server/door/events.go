package door

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"
)

// The content types of an answer over HTTP.
const (
	JSONType   = "application/json"
	StreamType = "text/event-stream"
)

// KeepAliveEvery is well within the 60 s after which proxies commonly close a silent connection.
const KeepAliveEvery = 15 * time.Second

// AcceptsEvents reports whether a request may be answered with an event stream.
func AcceptsEvents(r *http.Request) bool {
	return strings.Contains(strings.Join(r.Header.Values("Accept"), ","), StreamType)
}

// HTTPSender answers with plain JSON, or with an event stream if its first message is a notification.
type HTTPSender struct {
	To http.ResponseWriter
	// Events, if set at the start, makes the answer a stream in any case.
	Events  bool
	started bool
}

// Started reports whether anything was sent.
func (h *HTTPSender) Started() bool { return h.started }

// Send is a [Sender].
func (h *HTTPSender) Send(message []byte, notification bool) error {
	if !h.started {
		h.started = true
		h.Events = h.Events || notification
		h.To.Header().Set("Content-Type", JSONType)
		if h.Events {
			h.To.Header().Set("Content-Type", StreamType)
		}
	}
	if !h.Events {
		_, err := h.To.Write(append(message, '\n'))
		return err
	}
	if _, err := fmt.Fprintf(h.To, "data: %s\n\n", message); err != nil {
		return err
	}
	return http.NewResponseController(h.To).Flush()
}

// LiveResponse is a response whose event stream never falls silent, and that no proxy holds back.
// Its handler must give Write each event whole.
type LiveResponse struct {
	// header is the handler's own, since a keep-alive may send the real one at any time.
	header http.Header
	stop   chan struct{}
	ticks  sync.WaitGroup

	mu sync.Mutex
	to http.ResponseWriter // guarded by mu
	// started is set once the header is sent, and streaming if that announced an event stream.
	started, streaming bool // guarded by mu
	// inEvent is set once a plain answer has begun inside a stream that a keep-alive opened.
	inEvent bool // guarded by mu
}

// KeepAlive returns a response that adds a comment to its event stream at each interval. With mayOpen, a handler
// that has sent nothing by then gets a stream, and its plain answer becomes an event. The caller must Close it.
func KeepAlive(w http.ResponseWriter, every time.Duration, mayOpen bool) *LiveResponse {
	live := &LiveResponse{header: http.Header{}, stop: make(chan struct{}), to: w}
	live.ticks.Go(func() {
		for {
			select {
			case <-live.stop:
				return
			case <-time.After(every):
				live.tick(mayOpen)
			}
		}
	})
	return live
}

func (l *LiveResponse) tick(mayOpen bool) { l.insert(": keep-alive\n\n", mayOpen) }

// Interject sends an event of its own before the handler's answer, which then becomes an event too.
// The client must accept an event stream.
func (l *LiveResponse) Interject(message []byte) { l.insert("data: "+string(message)+"\n\n", true) }

// insert adds text between the events of the stream, if the response is one or may still become one.
func (l *LiveResponse) insert(text string, mayOpen bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.started && mayOpen {
		l.start(http.StatusOK, http.Header{"Content-Type": {StreamType}})
	}
	if l.streaming && !l.inEvent {
		// A client that has gone ends the request's context.
		_, _ = io.WriteString(l.to, text)
		_ = http.NewResponseController(l.to).Flush()
	}
}

func (l *LiveResponse) start(status int, header http.Header) {
	if l.started {
		return
	}
	l.started = true
	l.streaming = header.Get("Content-Type") == StreamType && status == http.StatusOK
	maps.Copy(l.to.Header(), header)
	if l.streaming {
		l.to.Header().Set("Cache-Control", "no-cache")
		l.to.Header().Set("X-Accel-Buffering", "no") // Or nginx would gather the events.
	}
	l.to.WriteHeader(status)
}

// Header implements [http.ResponseWriter].
func (l *LiveResponse) Header() http.Header { return l.header }

// WriteHeader implements [http.ResponseWriter].
func (l *LiveResponse) WriteHeader(status int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.start(status, l.header)
}

// Write implements [http.ResponseWriter]. A plain answer must be JSON on one line.
func (l *LiveResponse) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.start(http.StatusOK, l.header)
	if l.streaming && !l.inEvent && l.header.Get("Content-Type") != StreamType {
		l.inEvent = true
		if _, err := io.WriteString(l.to, "data: "); err != nil {
			return 0, err
		}
	}
	return l.to.Write(p)
}

// Flush implements [http.Flusher].
func (l *LiveResponse) Flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.start(http.StatusOK, l.header)
	_ = http.NewResponseController(l.to).Flush() // The next write reports a failure.
}

// Close ends the keep-alives, and completes the response.
func (l *LiveResponse) Close() {
	close(l.stop)
	l.ticks.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.start(http.StatusOK, l.header)
	if l.inEvent {
		_, _ = io.WriteString(l.to, "\n\n") // A client that left needs no answer.
	}
}
