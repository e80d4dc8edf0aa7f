package secrets

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
)

// Key is an estate's key. Digests made with it can be shown although they cover secrets,
// since nobody without the state can test a guess against them.
type Key []byte

// Sum digests the parts, under a purpose that keeps one kind of digest from passing for another.
func (k Key) Sum(purpose string, parts ...[]byte) []byte {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(purpose))
	var length [8]byte
	for _, part := range parts {
		binary.BigEndian.PutUint64(length[:], uint64(len(part)))
		mac.Write(length[:])
		mac.Write(part)
	}
	return mac.Sum(nil)
}
