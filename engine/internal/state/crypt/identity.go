package crypt

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"golang.org/x/crypto/ssh"

	"github.com/plangate/plangate/policy/plaintext"
)

// ErrDamaged says that encrypted data cannot be read with any key.
var ErrDamaged = errors.New("it was cut short or altered")

// KeyError says why an Identity cannot open something.
type KeyError struct{ problem string }

func (e *KeyError) Error() string { return e.problem }

func keyError(format string, args ...any) error { return &KeyError{fmt.Sprintf(format, args...)} }

// Identity is a file of private keys. The file is read only when something is encrypted, and again
// when none of its keys fits, so a server notices a new key. A nil Identity has no keys.
type Identity struct {
	path string

	mu   sync.Mutex
	keys []age.Identity // guarded by mu
}

// NewIdentity returns the identity in a file, or nil if path is empty.
func NewIdentity(path string) *Identity {
	if path == "" {
		return nil
	}
	return &Identity{path: path}
}

// Check fails with a *KeyError if the file holds no usable key. A nil Identity passes.
func (id *Identity) Check() error {
	if id == nil {
		return nil
	}
	id.mu.Lock()
	defer id.mu.Unlock()
	return id.load()
}

// Decrypt opens an age file. It fails with a *KeyError or with ErrDamaged.
func (id *Identity) Decrypt(encrypted []byte) ([]byte, error) {
	if id == nil {
		return nil, keyError("PLANGATE_IDENTITY is not set")
	}
	id.mu.Lock()
	defer id.mu.Unlock()
	data, fits, err := id.try(encrypted)
	if fits {
		return data, err
	}
	if err := id.load(); err != nil {
		return nil, err
	}
	data, fits, err = id.try(encrypted)
	if !fits {
		return nil, keyError("no key in %s opens it", id.path)
	}
	return data, err
}

func (id *Identity) try(encrypted []byte) (data []byte, fits bool, err error) {
	if len(id.keys) == 0 {
		return nil, false, nil
	}
	reader, err := age.Decrypt(bytes.NewReader(encrypted), id.keys...)
	if _, unmatched := errors.AsType[*age.NoIdentityMatchError](err); unmatched {
		return nil, false, nil
	}
	if err == nil {
		data, err = io.ReadAll(reader)
	}
	if err != nil {
		return nil, true, ErrDamaged
	}
	return data, true, nil
}

func (id *Identity) load() error {
	if IsPrivateKey(id.path) {
		return keyError("PLANGATE_IDENTITY holds a key itself, and not the name of its file")
	}
	if info, err := os.Stat(id.path); len(id.keys) > 0 && (err != nil || !info.Mode().IsRegular()) {
		return nil // A pipe can be read only once.
	}
	data, err := os.ReadFile(id.path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return keyError("the key file %s cannot be read: %v", id.path, failed.Err)
	}
	keys, err := parseIdentities(data)
	if err != nil {
		return keyError("the key file %s cannot be used: %v", id.path, err)
	}
	id.keys = keys
	return nil
}

// parseIdentities reads any number of age and SSH private keys, one after another.
func parseIdentities(data []byte) ([]age.Identity, error) {
	data, err := plaintext.Clean(data)
	if err != nil {
		return nil, err
	}
	var keys []age.Identity
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "AGE-SECRET-KEY-") {
			continue
		}
		parsed, err := age.ParseIdentities(strings.NewReader(line))
		if err != nil {
			return nil, errors.New("it holds a mistyped age key")
		}
		keys = append(keys, parsed...)
	}
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		key, err := agessh.ParseIdentity(pem.EncodeToMemory(block))
		if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
			return nil, errors.New("its key has a passphrase, which a server could not ask for")
		}
		if err != nil {
			return nil, errors.New("it holds something other than an age, Ed25519 or RSA private key in the clear")
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, errors.New("it holds no private key of age or SSH")
	}
	return keys, nil
}
