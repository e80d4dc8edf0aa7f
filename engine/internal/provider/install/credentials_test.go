package install

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

const (
	privateHost = "my-corp.test"
	token       = "made-up-token"
)

var private = Request{Source: privateHost + "/acme/demo"}

// servePrivately serves a release that wants the token at its own host, and fails the test if another gets one.
func (r *release) servePrivately(t *testing.T) *site {
	open := r.handler()
	return serveHandler(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		sent := request.Header.Get("Authorization")
		switch {
		case request.Host != privateHost && sent != "":
			t.Errorf("%s was sent %q", request.Host, sent)
		case request.Host == privateHost && sent != "Bearer "+token:
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		open.ServeHTTP(w, request)
	}))
}

func TestATokenGoesToItsRegistryAlone(t *testing.T) {
	t.Setenv("TF_TOKEN_my__corp_test", token)
	t.Setenv("TF_TOKEN_files_test", "for another registry")
	for _, host := range []string{"files.test", "files." + privateHost, privateHost + ":8443"} {
		elsewhere := "https://" + host + "/demo.zip"
		linked := newRelease(t, newPublisher(t, 0))
		linked.downloadURL = elsewhere
		linked.servePrivately(t).install(private, Pin{}, "1.2.0")

		redirected := newRelease(t, newPublisher(t, 0))
		redirected.faults = []http.HandlerFunc{http.RedirectHandler(elsewhere, http.StatusFound).ServeHTTP}
		redirected.servePrivately(t).install(private, Pin{}, "1.2.0")
	}
}

func TestARefusalNamesTheVariableAndNeverTheToken(t *testing.T) {
	for value, want := range map[string]string{
		"":             "Set TF_TOKEN_my__corp_test to a token",
		"hunter2":      "Check the token in TF_TOKEN_my__corp_test",
		"hunter2\nx:y": "",
	} {
		t.Setenv("TF_TOKEN_My-Corp_test", value)
		s := newRelease(t, newPublisher(t, 0)).servePrivately(t)
		_, _, err := s.Installer.install(t.Context(), private, Pin{})
		wantFault(t, err, privateHost)
		said := fmt.Sprint(err, fault.From(err, fault.ProviderError).Next, s.messages)
		if !strings.Contains(said, want) || strings.Contains(said, "hunter2") {
			t.Errorf("with the token %q it said: %s", value, said)
		}
	}
}
