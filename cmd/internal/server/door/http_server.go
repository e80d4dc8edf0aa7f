package door

import (
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// RunHTTP answers requests until life is closing and those in progress are answered.
func (f *Front) RunHTTP(life Lifetime, listener net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(f.Logger.Handler(), slog.LevelWarn),
	}
	served := make(chan struct{})
	go func() {
		defer close(served)
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			f.Logger.Error("the HTTP server failed", "error", err)
			life.Close()
		}
	}()
	<-life.Closing.Done()
	_ = server.Shutdown(life.Aborted) // After an abort, the requests that are left have been cancelled.
	<-served
}

// TimedResponse bounds each write, where the server's own timeout would bound the whole call.
func TimedResponse(w http.ResponseWriter) http.ResponseWriter {
	return timedResponse{w, http.NewResponseController(w)}
}

type timedResponse struct {
	http.ResponseWriter
	control *http.ResponseController
}

func (t timedResponse) Write(p []byte) (int, error) {
	_ = t.control.SetWriteDeadline(time.Now().Add(WriteTimeout))
	return t.ResponseWriter.Write(p)
}

func (t timedResponse) Flush() { _ = t.control.Flush() } // The next write reports a failure.
