package crypt

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"golang.org/x/crypto/ssh"

	"github.com/plangate/plangate/policy/plaintext"
)

// Recipients are public keys, each as "age1..." or as "ssh-ed25519 AAAA..." without a comment.
type Recipients []string

// LooksLikeKey reports whether text starts as a key does, public or private, and so is no file's name.
// "age1ql3z..." and "ssh-ed25519 AAAA..." do; "age1.pub" and "ssh-keys" do not.
func LooksLikeKey(text string) bool {
	const shortestKey = 40
	text = strings.TrimSpace(text)
	isAge := strings.HasPrefix(text, "age1") && len(text) >= shortestKey && !strings.ContainsAny(text, `./\`)
	return isAge || strings.Contains(text, " AAAA") || IsPrivateKey(text)
}

// IsPrivateKey reports whether text holds an age or SSH private key.
func IsPrivateKey(text string) bool {
	return strings.Contains(strings.ToUpper(text), "AGE-SECRET-KEY-") || strings.Contains(text, "PRIVATE KEY")
}

// ParseRecipients reads one public key from each line. It skips blank lines and those that start with #.
func ParseRecipients(data []byte) (Recipients, error) {
	data, err := plaintext.Clean(data)
	if err != nil {
		return nil, err
	}
	if IsPrivateKey(string(data)) {
		return nil, errors.New(`it is a private key; give its .pub file, or what "age-keygen -y" prints`)
	}
	var recipients Recipients
	for i, line := range strings.Split(string(data), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		key, _, err := parseRecipient(line)
		if err != nil {
			return nil, fmt.Errorf("line %d %w", i+1, err)
		}
		recipients = append(recipients, key)
	}
	if len(recipients) == 0 {
		return nil, errors.New("it holds no key")
	}
	return recipients, nil
}

// parseRecipient returns a key in its usual spelling, and as age uses it.
func parseRecipient(line string) (string, age.Recipient, error) {
	if strings.HasPrefix(line, "age1") {
		parsed, err := age.ParseRecipients(strings.NewReader(line))
		if err != nil {
			return "", nil, errors.New("is a mistyped age key, or one that needs a plugin")
		}
		return line, parsed[0], nil
	}
	public, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
	if err != nil {
		return "", nil, errors.New(`is not a public key such as "age1..." or "ssh-ed25519 AAAA..."`)
	}
	key := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
	recipient, err := agessh.ParseRecipient(key)
	if err != nil {
		return "", nil, fmt.Errorf("is an SSH key (%s) that cannot encrypt; use Ed25519, or RSA of 2048 bits or more",
			public.Type())
	}
	return key, recipient, nil
}

// Distinct returns the keys sorted, each once.
func (r Recipients) Distinct() Recipients { return slices.Compact(slices.Sorted(slices.Values(r))) }

// String names the keys for a person: an SSH key by its fingerprint, and a long age key by its start.
func (r Recipients) String() string {
	const longest = 62
	names := make([]string, len(r))
	for i, key := range r {
		public, _, _, _, err := ssh.ParseAuthorizedKey([]byte(key))
		switch {
		case err == nil:
			names[i] = public.Type() + " " + ssh.FingerprintSHA256(public)
		case len(key) > longest:
			names[i] = key[:longest] + "..."
		default:
			names[i] = key
		}
	}
	return strings.Join(names, ", ")
}

// Encrypt returns an age file that each of the recipients can open.
func (r Recipients) Encrypt(data []byte) ([]byte, error) {
	recipients := make([]age.Recipient, len(r))
	for i, key := range r {
		_, recipient, err := parseRecipient(key)
		if err != nil {
			return nil, fmt.Errorf("recipient %d %w", i+1, err)
		}
		recipients[i] = recipient
	}
	var encrypted bytes.Buffer
	writer, err := age.Encrypt(&encrypted, recipients...)
	if err != nil {
		return nil, err
	}
	if _, err := writer.Write(data); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return encrypted.Bytes(), nil
}
