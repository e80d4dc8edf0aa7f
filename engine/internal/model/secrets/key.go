package secrets

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash"
)

// Key is an estate's key. Digests made with it can be shown although they cover secrets,
// since nobody without the state can test a guess against them.
type Key []byte

// Sum digests the parts, under a purpose that keeps one kind of digest from passing for another.
func (k Key) Sum(purpose string, parts ...[]byte) []byte { return k.Summer().Sum(purpose, parts...) }

// Summer makes several digests of one key, and sets that up once. It is not safe for concurrent use.
type Summer struct {
	mac  hash.Hash
	used bool
}

// Summer returns a Summer whose digests are those of Sum.
func (k Key) Summer() *Summer { return &Summer{mac: hmac.New(sha256.New, k)} }

// Sum is [Key.Sum].
func (s *Summer) Sum(purpose string, parts ...[]byte) []byte {
	if s.used {
		s.mac.Reset()
	}
	s.used = true
	s.mac.Write([]byte(purpose))
	var length [8]byte
	for _, part := range parts {
		binary.BigEndian.PutUint64(length[:], uint64(len(part)))
		s.mac.Write(length[:])
		s.mac.Write(part)
	}
	return s.mac.Sum(nil)
}
