package rpc

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestNewClientRefusesATargetThatWouldExposeASecret(t *testing.T) {
	for target, want := range map[Target]string{
		{Address: "http://daemon.example", Token: "t"}:               "plain HTTP",
		{Address: "https://user:hunter2@daemon.example", Token: "t"}: "not the address",
		{Address: "https://daemon.example"}:                          "needs a token",
		{Address: "https://daemon.example", Token: "a\nb"}:           "needs a token",
		{Address: "unix:"}: "not the address",
	} {
		_, err := NewClient(target)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v, want %q", target, err, want)
		}
	}
}

func TestATokenDoesNotFollowARedirect(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	defer server.Close()
	client, err := NewClient(Target{Address: server.URL, Token: "t\r\n"})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	_, err = client.Locks(t.Context(), engine.Caller{})
	if err == nil || !strings.Contains(err.Error(), "307") || requests.Load() != 1 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}
