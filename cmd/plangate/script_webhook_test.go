package main_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
)

// scriptWebhook starts a webhook on loopback and puts its URL in $HOOK. It answers with a status,
// or hangs, or refuses connections. It writes the request that it gets to hook.txt.
func scriptWebhook(ts *testscript.TestScript, neg bool, args []string) {
	checkUsage(ts, neg || len(args) != 1, "webhook STATUS|hang|refuse")
	received := ts.MkAbs("hook.txt")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = os.WriteFile(received,
				fmt.Appendf(nil, "%s %s %s\n%s\n", r.Method, r.URL.Path, r.Header.Get("Content-Type"), body), 0o600)
		}
		status, _ := strconv.Atoi(args[0])
		switch {
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		case args[0] == "hang":
			<-r.Context().Done()
		case r.URL.Path == "/elsewhere":
			w.WriteHeader(http.StatusOK)
		default:
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
		}
	}))
	ts.Defer(server.Close)
	if args[0] == "refuse" {
		server.Close()
	}
	ts.Setenv("HOOK", server.URL+"/hooks/s3cret")
}
