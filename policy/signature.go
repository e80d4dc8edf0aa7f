package policy

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/pem"
	"errors"
	"fmt"

	"golang.org/x/crypto/ssh"
)

// The format is that of PROTOCOL.sshsig in OpenSSH.
const (
	signatureMagic   = "SSHSIG"
	signatureVersion = 1
	signatureArmor   = "SSH SIGNATURE"
)

type envelope struct {
	Version   uint32
	PublicKey []byte
	Namespace string
	Reserved  string
	Hash      string
	Signature []byte
}

// signed returns the bytes that the key itself signs.
func (e envelope) signed(message []byte) ([]byte, error) {
	var digest []byte
	switch e.Hash {
	case "sha256":
		sum := sha256.Sum256(message)
		digest = sum[:]
	case "sha512":
		sum := sha512.Sum512(message)
		digest = sum[:]
	default:
		return nil, fmt.Errorf("the signature uses the unknown hash %q", e.Hash)
	}
	return append([]byte(signatureMagic), ssh.Marshal(struct {
		Namespace, Reserved, Hash string
		Digest                    []byte
	}{e.Namespace, e.Reserved, e.Hash, digest})...), nil
}

// Sign returns an armored signature of the statement, as "ssh-keygen -Y sign" would make.
func (s Statement) Sign(signer ssh.Signer) ([]byte, error) {
	e := envelope{
		Version:   signatureVersion,
		PublicKey: signer.PublicKey().Marshal(),
		Namespace: Namespace,
		Hash:      "sha512",
	}
	data, err := e.signed(s.Message())
	if err != nil {
		return nil, err
	}
	var signature *ssh.Signature
	if rsa, ok := signer.(ssh.AlgorithmSigner); ok && signer.PublicKey().Type() == ssh.KeyAlgoRSA {
		signature, err = rsa.SignWithAlgorithm(rand.Reader, data, ssh.KeyAlgoRSASHA512)
	} else {
		signature, err = signer.Sign(rand.Reader, data)
	}
	if err != nil {
		return nil, fmt.Errorf("signing: %w", err)
	}
	e.Signature = ssh.Marshal(signature)
	body := append([]byte(signatureMagic), ssh.Marshal(e)...)
	return pem.EncodeToMemory(&pem.Block{Type: signatureArmor, Bytes: body}), nil
}

// Verify checks an armored signature of the statement, and returns the key that made it.
// Whether that key may approve, and whether the statement has expired, is for the caller to decide.
func (s Statement) Verify(armored []byte) (ssh.PublicKey, error) {
	e, err := openEnvelope(armored)
	if err != nil {
		return nil, err
	}
	key, err := ssh.ParsePublicKey(e.PublicKey)
	if err != nil {
		return nil, fmt.Errorf("the signature's key: %w", err)
	}
	var signature ssh.Signature
	if err := ssh.Unmarshal(e.Signature, &signature); err != nil {
		return nil, errNotSignature
	}
	if signature.Format == ssh.KeyAlgoRSA {
		return nil, errors.New("the signature uses SHA-1")
	}
	data, err := e.signed(s.Message())
	if err != nil {
		return nil, err
	}
	if key.Verify(data, &signature) != nil {
		return nil, errors.New("the signature is not for this estate, plan, policies and expiry")
	}
	return key, nil
}

var errNotSignature = errors.New("the signature is not an SSH signature")

func openEnvelope(armored []byte) (envelope, error) {
	var e envelope
	block, _ := pem.Decode(armored)
	if block == nil || block.Type != signatureArmor {
		return e, errNotSignature
	}
	body, ok := bytes.CutPrefix(block.Bytes, []byte(signatureMagic))
	if !ok || ssh.Unmarshal(body, &e) != nil || e.Version != signatureVersion {
		return e, errNotSignature
	}
	if e.Namespace != Namespace {
		return e, fmt.Errorf("the signature was made for the namespace %q, not %q", e.Namespace, Namespace)
	}
	return e, nil
}
