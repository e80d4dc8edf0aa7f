package policy

import (
	"bytes"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// ParsePublicKey reads an approver's key from the one line of a .pub file. It refuses a line with options.
func ParsePublicKey(data []byte) (ssh.PublicKey, error) {
	data, err := cleanText(data)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(data, []byte("PRIVATE KEY")) {
		return nil, errors.New("this is a private key; give the .pub file beside it")
	}
	key, _, options, rest, err := ssh.ParseAuthorizedKey(data)
	if err != nil {
		return nil, errors.New(`this is not an SSH public key, a line such as "ssh-ed25519 AAAA..."`)
	}
	if _, _, _, _, err := ssh.ParseAuthorizedKey(rest); err == nil {
		return nil, errors.New("the file holds more than one key")
	}
	if len(options) > 0 {
		// Dropping valid-before would make the key last for ever, and dropping cert-authority would let a CA sign.
		name, _, _ := strings.Cut(options[0], "=")
		return nil, fmt.Errorf("the key has the option %.40q, and plangate honours none; "+
			"give a key that may approve without restriction, with nothing before its type", name)
	}
	if _, certificate := key.(*ssh.Certificate); certificate {
		return nil, errors.New("this is a certificate; give the plain public key")
	}
	if isWeak(key) {
		return nil, errors.New("the key is too weak; use Ed25519, ECDSA, or RSA of at least 2048 bits")
	}
	return key, nil
}

func isWeak(key ssh.PublicKey) bool {
	if plain, ok := key.(ssh.CryptoPublicKey); ok {
		if public, ok := plain.CryptoPublicKey().(*rsa.PublicKey); ok {
			return public.N.BitLen() < 2048
		}
	}
	return key.Type() == "ssh-dss"
}

// SignWithKeyFile signs with the private key in a file. If the file is encrypted, or holds only
// the public key, the running ssh-agent is asked first; passphrase is called when it lacks the key.
func (s Statement) SignWithKeyFile(path string, passphrase func() ([]byte, error)) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, err = cleanText(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if public, err := ParsePublicKey(data); err == nil {
		return s.SignWithAgent([]string{ssh.FingerprintSHA256(public)})
	}
	signer, err := ssh.ParsePrivateKey(data)
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok {
		if locked.PublicKey != nil {
			if signature, err := s.SignWithAgent([]string{ssh.FingerprintSHA256(locked.PublicKey)}); err == nil {
				return signature, nil
			}
		}
		signer, err = unlock(data, passphrase)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s.Sign(signer)
}

func unlock(data []byte, passphrase func() ([]byte, error)) (ssh.Signer, error) {
	if passphrase == nil {
		return nil, errors.New("the key needs a passphrase, and there is no way to ask for one")
	}
	secret, err := passphrase()
	if err != nil {
		return nil, err
	}
	signer, err := ssh.ParsePrivateKeyWithPassphrase(data, secret)
	if errors.Is(err, x509.IncorrectPasswordError) {
		return nil, errors.New("the passphrase is wrong")
	}
	return signer, err
}

// ErrNoAgentKey reports that no ssh-agent holds a key that was asked for.
var ErrNoAgentKey = errors.New("no running ssh-agent holds a key that would do")

// SignWithAgent signs with the first key of the running ssh-agent that has one of the SHA-256 fingerprints.
func (s Statement) SignWithAgent(fingerprints []string) ([]byte, error) {
	connection, err := net.Dial("unix", os.Getenv("SSH_AUTH_SOCK"))
	if err != nil {
		return nil, ErrNoAgentKey
	}
	defer func() { _ = connection.Close() }()
	signers, err := agent.NewClient(connection).Signers()
	if err != nil {
		return nil, fmt.Errorf("asking ssh-agent for its keys: %w", err)
	}
	for _, signer := range signers {
		if slices.Contains(fingerprints, ssh.FingerprintSHA256(signer.PublicKey())) {
			return s.Sign(signer)
		}
	}
	return nil, ErrNoAgentKey
}
