package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
)

const (
	// readTimeout bounds the arrival of a request's body.
	readTimeout = time.Minute
	// recheckEvery is how long a subscription can outlast its token.
	recheckEvery = 30 * time.Second
)

func (d *daemon) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", d.serveHealth)
	mux.Handle("GET /metrics", d.authenticated(func(w http.ResponseWriter, r *http.Request, _ engine.Caller) {
		d.metrics.handler.ServeHTTP(w, r)
	}))
	mux.Handle("/rpc", d.authenticated(d.posted(d.rpc.ServeMessage)))
	mux.Handle("/mcp", d.authenticated(d.posted(d.mcp.HTTPHandler())))
	if d.site != nil {
		mux.Handle("/", d.site.Handler())
	}
	return mux
}

// bearerHandler answers a request whose token has been checked.
type bearerHandler func(w http.ResponseWriter, r *http.Request, bearer engine.Caller)

// authenticated lets through only a request with a valid token that no foreign page sent.
func (d *daemon) authenticated(next bearerHandler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if origin := r.Header.Get("Origin"); origin != "" && !d.allowsOrigin(origin, r.Host) {
			failure := engine.NewError(engine.Forbidden, "Ask the operator to list the origin with --allow-origin.",
				"a web page of another origin may not call this daemon")
			d.refuse(w, r, http.StatusForbidden, failure)
			return
		}
		bearer, failure := d.authenticate(r)
		switch {
		case failure == nil:
			next(w, r, bearer)
		case failure.Name == engine.Forbidden:
			w.Header().Set("WWW-Authenticate", `Bearer realm="plangate"`)
			d.refuse(w, r, http.StatusUnauthorized, failure)
		default: // The cause may describe the state, and nobody has shown a right to know it.
			d.front.Logger.Error("a token could not be checked", "error", failure)
			vague := engine.NewError(failure.Name, "Try again later, or tell the operator.",
				"the daemon cannot read its state to check the token")
			d.refuse(w, r, http.StatusServiceUnavailable, vague)
		}
	})
}

// allowsOrigin accepts the daemon's own origin only on loopback: any other name may have been rebound.
func (d *daemon) allowsOrigin(origin, host string) bool {
	if slices.Contains(d.Origins, origin) {
		return true
	}
	parsed, err := url.Parse(origin)
	return err == nil && parsed.Host == host && door.IsLoopback(parsed.Hostname())
}

func (d *daemon) authenticate(r *http.Request) (engine.Caller, *engine.Error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	if token == "" || !strings.EqualFold(scheme, "Bearer") {
		return engine.Caller{}, engine.NewError(engine.Forbidden,
			"Send the header Authorization: Bearer TOKEN. The operator makes one with: plangate token create NAME",
			"the request has no token")
	}
	bearer, err := d.front.Engine.Bearer(r.Context(), token)
	if err != nil {
		return engine.Caller{}, engine.AsError(err, engine.StateError)
	}
	return bearer, nil
}

// posted reads a request's message, and gives it a lifetime that ends with the request, the daemon or the token.
func (d *daemon) posted(next door.HTTPHandler) bearerHandler {
	return func(w http.ResponseWriter, r *http.Request, bearer engine.Caller) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			http.Error(w, "send one JSON-RPC message with POST", http.StatusMethodNotAllowed)
			return
		}
		control := http.NewResponseController(w)
		_ = control.SetReadDeadline(time.Now().Add(readTimeout)) // Deadlines fail only on a closed connection.
		message, err := door.ReadMessage(r.Body, d.front.Limits.RequestBytes)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			d.front.Waits.TimedOut(engine.WaitOnClient, readTimeout,
				"actor", bearer.Actor, "doing", "sending a request")
		}
		if err != nil {
			failure := engine.NewError(engine.InvalidArgument, "Send the request again.",
				"reading the request: "+err.Error())
			d.refuse(w, r, http.StatusBadRequest, failure)
			return
		}
		_ = control.SetReadDeadline(time.Time{})

		life := d.life.Connection()
		defer life.Abort()
		defer context.AfterFunc(r.Context(), life.Abort)()
		go d.recheckToken(life, r.Clone(life.Aborted))
		next(life, door.TimedResponse(w), r, bearer, message)
		_ = control.SetWriteDeadline(time.Time{})
	}
}

func (d *daemon) recheckToken(life door.Lifetime, r *http.Request) {
	defer d.front.Survive("checking a token")
	defer life.Abort() // A request must not outlive the watch on its token.
	for {
		select {
		case <-life.Aborted.Done():
			return
		case <-time.After(recheckEvery):
		}
		if _, failure := d.authenticate(r); failure != nil && failure.Name == engine.Forbidden {
			d.front.Logger.Warn("request ended", refusalAttributes(r, failure)...)
			return
		}
	}
}

func (d *daemon) refuse(w http.ResponseWriter, r *http.Request, status int, failure *engine.Error) {
	d.front.Logger.Warn("request refused", append(refusalAttributes(r, failure), "status", status)...)
	d.metrics.observeRefusal(status)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(failure) // A client that left needs no answer.
}

// refusalAttributes describes a refusal for the log. A token that is known appears by its name.
func refusalAttributes(r *http.Request, failure *engine.Error) []any {
	attributes := []any{"remote", r.RemoteAddr, "reason", failure.Message}
	if failure.Details != nil && failure.Details.Actor != "" {
		attributes = append(attributes, "token", failure.Details.Actor)
	}
	return attributes
}
