package functions

import (
	"crypto/md5"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"hash"

	"github.com/zclconf/go-cty/cty/function"
	"golang.org/x/crypto/ssh"
)

var (
	hexMD5       = digest(md5.New, hex.EncodeToString)
	hexSHA1      = digest(sha1.New, hex.EncodeToString)
	hexSHA256    = digest(sha256.New, hex.EncodeToString)
	hexSHA512    = digest(sha512.New, hex.EncodeToString)
	base64SHA256 = digest(sha256.New, toBase64)
	base64SHA512 = digest(sha512.New, toBase64)
)

func digest(newHash func() hash.Hash, spell func([]byte) string) func([]byte) string {
	return func(data []byte) string {
		h := newHash()
		h.Write(data)
		return spell(h.Sum(nil))
	}
}

// rsaDecrypt takes a key in PKCS #1, PKCS #8 or OpenSSH's format.
func rsaDecrypt(ciphertext, keyText string) (string, error) {
	data, err := fromBase64(ciphertext)
	if err != nil {
		return "", err
	}
	parsed, err := ssh.ParseRawPrivateKey([]byte(keyText))
	key, isRSA := parsed.(*rsa.PrivateKey)
	if err != nil || !isRSA {
		return "", function.NewArgErrorf(1, "this is not an RSA private key in PEM form without a passphrase")
	}
	//nolint:staticcheck // The function is defined by this padding, which AWS uses for Windows passwords.
	plain, err := rsa.DecryptPKCS1v15(nil, key, data)
	if err != nil {
		return "", errors.New("the ciphertext was not encrypted for this key")
	}
	return string(plain), nil
}
