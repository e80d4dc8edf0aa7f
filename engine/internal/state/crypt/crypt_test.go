package crypt

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"golang.org/x/crypto/ssh"
)

type keyPair struct{ public, private string }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ageKey() keyPair {
	identity := must(age.GenerateX25519Identity())
	return keyPair{identity.Recipient().String(), identity.String() + "\n"}
}

func sshKey(private crypto.Signer) keyPair {
	public := ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(private.Public())))
	file := pem.EncodeToMemory(must(ssh.MarshalPrivateKey(private, "")))
	return keyPair{strings.TrimSpace(string(public)), string(file)}
}

func ed25519Key() ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:32])
}

func identityOf(t *testing.T, text string) *Identity {
	path := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return NewIdentity(path)
}

func fromWindows(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }

func TestEachKindOfKeyOpensWhatIsEncryptedForIt(t *testing.T) {
	keys := []keyPair{ageKey(), sshKey(ed25519Key()), sshKey(must(rsa.GenerateKey(rand.Reader, 2048)))}
	list := "# The team\n\n" + keys[0].public + " \n" + keys[1].public + " ana@laptop\n" + keys[2].public + "\n"
	recipients := must(ParseRecipients([]byte(fromWindows(list))))
	encrypted := must(recipients.Encrypt([]byte("secret")))
	strangers := ageKey().private + sshKey(ed25519Key()).private
	for i, key := range keys {
		if recipients[i] != key.public || !LooksLikeKey(key.public) {
			t.Errorf("%s was read as %s", key.public, recipients[i])
		}
		for _, file := range []string{key.private, fromWindows(key.private), strangers + key.private} {
			if data, err := identityOf(t, file).Decrypt(encrypted); string(data) != "secret" {
				t.Errorf("the key of %.20s gave %q, %v", key.public, data, err)
			}
		}
	}
}

func TestBadRecipientsAreRefusedWithoutBeingQuoted(t *testing.T) {
	key := ageKey()
	for text, problem := range map[string]string{
		"# nobody\n":                 "holds no key",
		key.private:                  "private key",
		sshKey(ed25519Key()).private: "private key",
		key.public + "\nhunter2":     "line 2 is not a public key",
		key.public[:50]:              "mistyped",
		sshKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))).public: "cannot encrypt",
	} {
		_, err := ParseRecipients([]byte(text))
		if err == nil || !strings.Contains(err.Error(), problem) || strings.Contains(err.Error(), text[len(text)-7:]) {
			t.Errorf("got %v, want %q", err, problem)
		}
	}
}

func TestAnIdentitySaysWhyItOpensNothing(t *testing.T) {
	key := ageKey()
	encrypted := must(Recipients{key.public}.Encrypt([]byte("secret")))
	locked := pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(ed25519Key(), "", []byte("word"))))
	for problem, identity := range map[string]*Identity{
		"is not set":           NewIdentity(""),
		"cannot be read":       NewIdentity(filepath.Join(t.TempDir(), "absent")),
		"holds a key itself":   NewIdentity(key.private),
		"holds no private key": identityOf(t, key.public),
		"mistyped":             identityOf(t, key.private[:60]),
		"passphrase":           identityOf(t, string(locked)),
		"no key in":            identityOf(t, ageKey().private),
	} {
		_, err := identity.Decrypt(encrypted)
		_, aboutKeys := errors.AsType[*KeyError](err)
		if !aboutKeys || !strings.Contains(err.Error(), problem) || strings.Contains(err.Error(), key.private[20:40]) {
			t.Errorf("got %v, want %q", err, problem)
		}
	}
	for _, cut := range []int{10, len(encrypted) - 1} {
		if _, err := identityOf(t, key.private).Decrypt(encrypted[:cut]); !errors.Is(err, ErrDamaged) {
			t.Errorf("the first %d bytes gave %v", cut, err)
		}
	}
}
