package enginetest

import (
	"os"
	"path/filepath"
	"testing"

	"filippo.io/age"
)

// AgeKey is a key to encrypt a state for.
type AgeKey struct {
	// Public is the recipient, and File holds the private key as age-keygen writes it.
	Public, File string
}

// NewAgeKey draws a key.
func NewAgeKey(t testing.TB) AgeKey {
	t.Helper()
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		t.Fatal(err)
	}
	key := AgeKey{Public: identity.Recipient().String(), File: filepath.Join(t.TempDir(), "age.key")}
	text := "# public key: " + key.Public + "\n" + identity.String() + "\n"
	if err := os.WriteFile(key.File, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return key
}
