package policy_test

import (
	"bytes"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/policy"
)

var statement = policy.Statement{Estate: "e1", Plan: "sha256:aa", Policies: []string{"sha256:cc", "sha256:bb"}, Expires: time.Unix(1_900_000_000, 0)}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sshKeygen(t *testing.T, stdin []byte, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), enginetest.Program(t, "ssh-keygen"), args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("ssh-keygen %v: %v\n%s", args, err, &stderr)
	}
	return out
}

func newKey(t *testing.T, kind, passphrase string) string {
	t.Setenv("SSH_AUTH_SOCK", "")
	path := filepath.Join(t.TempDir(), "key")
	args := []string{"-q", "-t", kind, "-N", passphrase, "-a", "1", "-f", path}
	if kind == "rsa" {
		args = append(args, "-b", "2048")
	}
	sshKeygen(t, nil, args...)
	return path
}

func write(t *testing.T, data string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func verifyWithOpenSSH(t *testing.T, key string, signature []byte) {
	t.Helper()
	signers := write(t, "alice "+string(must(os.ReadFile(key+".pub"))))
	sshKeygen(t, statement.Message(), "-Y", "verify", "-f", signers, "-I", "alice", "-n", policy.Namespace, "-s", write(t, string(signature)))
}

func TestSignaturesAreThoseOfOpenSSH(t *testing.T) {
	for _, kind := range []string{"ed25519", "ecdsa", "rsa"} {
		key := newKey(t, kind, "")
		verifyWithOpenSSH(t, key, must(statement.SignWithKeyFile(key, nil)))

		theirs := sshKeygen(t, statement.Message(), "-Y", "sign", "-f", key, "-n", policy.Namespace)
		public := must(policy.ParsePublicKey(must(os.ReadFile(key + ".pub"))))
		if signer, err := statement.Verify(theirs); err != nil || !bytes.Equal(signer.Marshal(), public.Marshal()) {
			t.Errorf("%s: verifying what ssh-keygen signed: %v", kind, err)
		}
	}
}

func TestSignatureCoversTheWholeStatement(t *testing.T) {
	key := newKey(t, "ed25519", "")
	signature := must(statement.SignWithKeyFile(key, nil))
	for name, change := range map[string]func(*policy.Statement){
		"estate":    func(s *policy.Statement) { s.Estate = "e2" },
		"plan":      func(s *policy.Statement) { s.Plan = "sha256:ab" },
		"policies":  func(s *policy.Statement) { s.Policies = s.Policies[:1] },
		"expiry":    func(s *policy.Statement) { s.Expires = s.Expires.Add(time.Second) },
		"rejection": func(s *policy.Statement) { s.Rejection = "no" },
	} {
		other := statement
		change(&other)
		if _, err := other.Verify(signature); err == nil {
			t.Errorf("the signature holds for another %s", name)
		}
	}
	commit := sshKeygen(t, statement.Message(), "-Y", "sign", "-f", key, "-n", "git")
	for _, bad := range [][]byte{nil, []byte("yes"), signature[:len(signature)/2], commit} {
		if _, err := statement.Verify(bad); err == nil {
			t.Errorf("%q passes as a signature", bad)
		}
	}
}

func TestKeyWithAPassphrase(t *testing.T) {
	key := newKey(t, "ed25519", "open sesame")
	typing := func(text string) func() ([]byte, error) { return func() ([]byte, error) { return []byte(text), nil } }
	verifyWithOpenSSH(t, key, must(statement.SignWithKeyFile(key, typing("open sesame"))))
	if _, err := statement.SignWithKeyFile(key, typing("barley")); err == nil || !strings.Contains(err.Error(), "passphrase is wrong") {
		t.Errorf("got %v", err)
	}
}

func TestKeyInAnAgent(t *testing.T) {
	key, other := newKey(t, "rsa", "open sesame"), newKey(t, "ed25519", "")
	keyring := agent.NewKeyring()
	private := must(ssh.ParseRawPrivateKeyWithPassphrase(must(os.ReadFile(key)), []byte("open sesame")))
	if err := keyring.Add(agent.AddedKey{PrivateKey: private}); err != nil {
		t.Fatal(err)
	}
	socket := filepath.Join(t.TempDir(), "s")
	listener := must(net.Listen("unix", socket))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_ = agent.ServeAgent(keyring, connection)
		}
	}()
	t.Setenv("SSH_AUTH_SOCK", socket)

	verifyWithOpenSSH(t, key, must(statement.SignWithKeyFile(key, nil)))
	verifyWithOpenSSH(t, key, must(statement.SignWithKeyFile(key+".pub", nil)))
	if _, err := statement.SignWithKeyFile(other+".pub", nil); !errors.Is(err, policy.ErrNoAgentKey) {
		t.Errorf("a key that the agent lacks gives %v", err)
	}
}

func TestKeysAsPeopleSaveThem(t *testing.T) {
	key := newKey(t, "ed25519", "")
	public, private := string(must(os.ReadFile(key+".pub"))), string(must(os.ReadFile(key)))
	onWindows := func(text string) string {
		return "\xef\xbb\xbf" + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\r\n")
	}
	verifyWithOpenSSH(t, key, must(statement.SignWithKeyFile(write(t, onWindows(private)), nil)))
	if _, err := policy.ParsePublicKey([]byte(onWindows(public))); err != nil {
		t.Error(err)
	}
	for text, mention := range map[string]string{
		private: "private key", public + public: "more than one", "": "not an SSH public key",
		"\xff\xfes\x00":                                      "UTF-16",
		`valid-before="20200101" ` + public:                  `the option "valid-before"`,
		"cert-authority " + public:                           `the option "cert-authority"`,
		`from="10.0.0.1",no-pty ` + public:                   `the option "from"`,
		`alice@example.com valid-after="20990101" ` + public: "not an SSH public key",
	} {
		if _, err := policy.ParsePublicKey([]byte(text)); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("got %v, want a mention of %q", err, mention)
		}
	}
}
