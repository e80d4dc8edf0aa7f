package enginetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"testing"
)

// VaultServer is a Vault server on loopback that belongs to one test and its subtests.
type VaultServer struct {
	// URL and Token are the provider's address and token. The token is the root's.
	URL, Token string
}

// Vault starts a server in development mode, which stops when the test ends.
// It has a key-value store of version 2 at secret/.
func Vault(t testing.TB) *VaultServer {
	t.Helper()
	address := fmt.Sprintf("127.0.0.1:%d", freePort(t))
	v := &VaultServer{URL: "http://" + address, Token: "made-up-root-token"}
	cmd := exec.Command(Program(t, "vault"), "server", "-dev", "-dev-no-store-token", "-log-level=error",
		"-dev-root-token-id="+v.Token, "-dev-listen-address="+address)
	// The server calls itself healthy before it has made the token and the store.
	startService(t, cmd, v.request(t, http.MethodGet, "secret/config", ""))
	return v
}

// Call makes a request as the root, which must succeed, and decodes its answer into result unless that is nil.
//
//	v.Call(t, "POST", "secret/data/db", `{"data": {"password": "x"}}`, nil)
func (v *VaultServer) Call(t testing.TB, method, path, body string, result any) {
	t.Helper()
	answer := send(t, v.request(t, method, path, body))
	if result == nil {
		return
	}
	if err := json.Unmarshal(answer, result); err != nil {
		t.Fatalf("%s %s: %v\n%s", method, path, err, answer)
	}
}

func (v *VaultServer) request(t testing.TB, method, path, body string) *http.Request {
	t.Helper()
	request := newRequest(t, method, v.URL+"/v1/"+path, body)
	request.Header.Set("X-Vault-Token", v.Token)
	return request
}
