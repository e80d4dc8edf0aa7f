package web

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/plangate/plangate/engine"
)

// maxRequestBytes is ample for a passkey with its certificates.
const maxRequestBytes = 64 << 10

// answer makes a handler for the page's script, which sends and receives JSON.
func answer[In, Out any](s *Site, handle func(http.ResponseWriter, *http.Request, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&in); err != nil {
			s.refuse(w, r, engine.NewError(engine.InvalidArgument, "Reload the page.", "the request cannot be read"))
			return
		}
		out, err := handle(w, r, in)
		if err != nil {
			s.refuse(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(out) // A browser that left needs no answer.
	}
}

// answerVisitor is answer for a request that needs a session's cookie and its key.
func answerVisitor[In, Out any](s *Site, handle func(*http.Request, *session, In) (Out, error)) http.HandlerFunc {
	return answer(s, func(_ http.ResponseWriter, r *http.Request, in In) (out Out, err error) {
		visit, err := s.sessionOf(r)
		if err != nil {
			return out, err
		}
		if !equalSecrets(r.Header.Get(keyHeader), visit.key) {
			s.sessions.end(visit) // The browser's storage was cleared, and only signing in again can fill it.
			return out, errSignedOut
		}
		return handle(r, visit, in)
	})
}

func (s *Site) refuse(w http.ResponseWriter, r *http.Request, err error) {
	failure := engine.AsError(err, engine.StateError)
	s.front.Logger.Warn("request refused", "remote", r.RemoteAddr, "route", r.Pattern, "reason", failure.Message)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(statusOf(err))
	_ = json.NewEncoder(w).Encode(failure) // A browser that left needs no answer.
}

func statusOf(err error) int {
	if errors.Is(err, errSignedOut) {
		return http.StatusUnauthorized
	}
	switch engine.AsError(err, engine.StateError).Name {
	case engine.Forbidden, engine.PolicyDenied:
		return http.StatusForbidden
	case engine.NotFound:
		return http.StatusNotFound
	case engine.InvalidArgument:
		return http.StatusBadRequest
	case engine.StalePlan:
		return http.StatusConflict
	default:
		return http.StatusServiceUnavailable
	}
}
