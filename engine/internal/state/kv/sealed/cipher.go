package sealed

import (
	"bytes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/plangate/plangate/engine/internal/state/crypt"
	"github.com/plangate/plangate/engine/internal/state/kv"
)

const (
	keySize = chacha20poly1305.KeySize
	// nameSize is how many bytes of its keyed hash stand for a name.
	nameSize = 16
)

// envelope is what an encrypted store has in place of its header.
type envelope struct {
	Format     int              `json:"format"`
	Recipients crypt.Recipients `json:"recipients"`
	// DataKey is an age file.
	DataKey []byte `json:"data_key"`
	// Header is the store's own header, encrypted like any other entry.
	Header []byte `json:"header"`
}

var envelopeStart = fmt.Appendf(nil, `{"format":%d,`, crypt.Version)

// LockedError says that the store is encrypted, and why it could not be opened.
type LockedError struct {
	Recipients crypt.Recipients
	Cause      error
}

func (e *LockedError) Error() string { return e.Cause.Error() }

// sealer encrypts and decrypts under one data key. It never changes.
type sealer struct {
	layout     Layout
	recipients crypt.Recipients
	wrappedKey []byte
	aead       cipher.AEAD
	nameKey    []byte
}

// newSealer draws a data key for the recipients.
func newSealer(layout Layout, recipients crypt.Recipients) (*sealer, error) {
	dataKey := make([]byte, keySize)
	_, _ = rand.Read(dataKey) // It never fails.
	wrapped, err := recipients.Encrypt(dataKey)
	if err != nil {
		return nil, err
	}
	return deriveSealer(layout, dataKey, envelope{Recipients: recipients, DataKey: wrapped})
}

// unwrapSealer opens the data key of an envelope.
func unwrapSealer(layout Layout, e envelope, identity *crypt.Identity) (*sealer, error) {
	dataKey, err := identity.Decrypt(e.DataKey)
	if errors.Is(err, crypt.ErrDamaged) {
		return nil, undecryptable(layout.Header)
	}
	if err != nil {
		return nil, &LockedError{Recipients: e.Recipients, Cause: err}
	}
	return deriveSealer(layout, dataKey, e)
}

// deriveSealer makes the keys depend on the list of recipients. Whoever adds a key to the stored list,
// to have the next backup encrypted for it, only makes the store unreadable.
func deriveSealer(layout Layout, dataKey []byte, e envelope) (*sealer, error) {
	purpose := "plangate state\n" + strings.Join(e.Recipients, "\n")
	keys, err := hkdf.Key(sha256.New, dataKey, nil, purpose, 2*keySize)
	if err != nil {
		return nil, err
	}
	aead, err := chacha20poly1305.NewX(keys[:keySize])
	if err != nil {
		return nil, err
	}
	return &sealer{
		layout: layout, recipients: e.Recipients, wrappedKey: e.DataKey, aead: aead, nameKey: keys[keySize:],
	}, nil
}

func (s *sealer) isFor(e envelope) bool {
	return bytes.Equal(s.wrappedKey, e.DataKey) && slices.Equal(s.recipients, e.Recipients)
}

func undecryptable(storedKey string) error {
	return fmt.Errorf("%w: its entry %q cannot be decrypted", kv.ErrDamaged, storedKey)
}

func parseEnvelope(storedKey string, value []byte) (envelope, error) {
	var e envelope
	if json.Unmarshal(value, &e) != nil {
		return envelope{}, undecryptable(storedKey)
	}
	return e, nil
}

// storedKey returns the key under which the backend has an entry.
func (s *sealer) storedKey(key string) string {
	visible := s.layout.visible(key)
	if visible == key {
		return key
	}
	mac := hmac.New(sha256.New, s.nameKey)
	mac.Write([]byte(key))
	return visible + hex.EncodeToString(mac.Sum(nil)[:nameSize])
}

// seal returns a write as the backend takes it. The value is a nonce, and then
// the length of the real key, that key and the real value, encrypted.
func (s *sealer) seal(pair kv.Pair) (kv.Pair, error) {
	stored := kv.Pair{Key: s.storedKey(pair.Key)}
	if pair.Value == nil {
		return stored, nil
	}
	nonceSize := s.aead.NonceSize()
	size := nonceSize + binary.MaxVarintLen64 + len(pair.Key) + len(pair.Value) + s.aead.Overhead()
	buffer := make([]byte, nonceSize, size)
	_, _ = rand.Read(buffer) // It never fails.
	buffer = binary.AppendUvarint(buffer, uint64(len(pair.Key)))
	buffer = append(buffer, pair.Key...)
	buffer = append(buffer, pair.Value...)
	nonce := buffer[:nonceSize]
	stored.Value = s.aead.Seal(nonce, nonce, buffer[nonceSize:], []byte(stored.Key))
	if pair.Key != s.layout.Header {
		return stored, nil
	}
	value, err := json.Marshal(envelope{crypt.Version, s.recipients, s.wrappedKey, stored.Value})
	return kv.Pair{Key: stored.Key, Value: value}, err
}

// sealAll returns writes as the backend takes them. A nil sealer leaves them in the clear.
func (s *sealer) sealAll(writes []kv.Pair) ([]kv.Pair, error) {
	if s == nil {
		return writes, nil
	}
	stored := make([]kv.Pair, len(writes))
	for i, pair := range writes {
		var err error
		stored[i], err = s.seal(pair)
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(stored, byKey)
	return stored, nil
}

// open undoes seal, for any entry but the header, whose envelope must have been taken off.
func (s *sealer) open(stored kv.Pair) (kv.Pair, error) {
	nonceSize := s.aead.NonceSize()
	if len(stored.Value) < nonceSize {
		return kv.Pair{}, undecryptable(stored.Key)
	}
	plain, err := s.aead.Open(nil, stored.Value[:nonceSize], stored.Value[nonceSize:], []byte(stored.Key))
	if err != nil {
		return kv.Pair{}, undecryptable(stored.Key)
	}
	length, start := binary.Uvarint(plain)
	if start <= 0 || length > uint64(len(plain)-start) {
		return kv.Pair{}, undecryptable(stored.Key)
	}
	end := start + int(length)
	return kv.Pair{Key: string(plain[start:end]), Value: plain[end:]}, nil
}

func byKey(a, b kv.Pair) int { return strings.Compare(a.Key, b.Key) }
