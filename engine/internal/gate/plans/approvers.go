package plans

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/ssh"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/policy"
)

// Approvers holds the listed keys by their fingerprints.
type Approvers map[string]ListedKey

// ListedKey is one key of an approver: an SSH key, unless Passkey is set.
type ListedKey struct {
	Name    string
	Passkey *state.Passkey
}

// SSHKeys returns the fingerprints of the SSH keys, sorted.
func (a Approvers) SSHKeys() (fingerprints []string) {
	for fingerprint, key := range a {
		if key.Passkey == nil {
			fingerprints = append(fingerprints, fingerprint)
		}
	}
	slices.Sort(fingerprints)
	return fingerprints
}

// LoadApprovers returns the list as it is now.
func LoadApprovers(tx *state.Tx) (Approvers, error) {
	listed, err := tx.Approvers()
	if err != nil {
		return nil, err
	}
	approvers := Approvers{}
	for _, approver := range listed {
		for _, passkey := range approver.Passkeys {
			approvers[PasskeyFingerprint(passkey.ID)] = ListedKey{Name: approver.Name, Passkey: &passkey}
		}
		if approver.Key == "" && len(approver.Passkeys) > 0 {
			continue
		}
		key, err := policy.ParsePublicKey([]byte(approver.Key))
		if err != nil {
			return nil, fault.New(fault.StateError, `Run "plangate approvers remove" on that name, and add it again.`,
				"the key of the approver %q is damaged: %w", approver.Name, err)
		}
		approvers[ssh.FingerprintSHA256(key)] = ListedKey{Name: approver.Name}
	}
	return approvers, nil
}

// Signer returns the name of the approver who signed the statement.
func (a Approvers) Signer(statement policy.Statement, signature []byte) (string, error) {
	if isAssertion(signature) {
		key, err := a.Asserter(RulingChallenge(statement), signature)
		return key.Name, err
	}
	key, err := statement.Verify(signature)
	if err != nil {
		return "", err
	}
	owner, listed := a[ssh.FingerprintSHA256(key)]
	if !listed {
		return "", fmt.Errorf("the key %s is not that of a listed approver", ssh.FingerprintSHA256(key))
	}
	return owner.Name, nil
}

var approverName = regexp.MustCompile(`^[\pL\pN][\pL\pN._@+-]*$`)

func checkApproverName(name string) error {
	if !approverName.MatchString(name) || utf8.RuneCountInString(name) > 128 {
		const next = "Use letters, digits and . _ @ + -, such as the person's user name."
		return fault.New(fault.InvalidArgument, next, "%q cannot be an approver's name", name)
	}
	return nil
}

// NewApprover checks a person's name and the content of their .pub file.
func NewApprover(name string, publicKey []byte) (state.Approver, error) {
	if err := checkApproverName(name); err != nil {
		return state.Approver{}, err
	}
	key, err := policy.ParsePublicKey(publicKey)
	if err != nil {
		const next = `Give a public key file, such as the id_ed25519.pub that "ssh-keygen -t ed25519" writes.`
		return state.Approver{}, fault.New(fault.InvalidArgument, next, "the key of %s: %w", name, err)
	}
	return state.Approver{Name: name, Key: strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))}, nil
}

// Fingerprint returns an approver's fingerprint as "ssh-keygen -l" prints it, or "" if the key is damaged.
func Fingerprint(approver state.Approver) string {
	key, err := policy.ParsePublicKey([]byte(approver.Key))
	if err != nil {
		return ""
	}
	return ssh.FingerprintSHA256(key)
}

// AddApprover lists a person's SSH key beside any passkeys. No key gets two names, so that one person counts once.
func AddApprover(tx *state.Tx, approver state.Approver) error {
	listed, err := tx.Approvers()
	if err != nil {
		return err
	}
	for _, other := range listed {
		next := `Run "plangate approvers remove ` + other.Name + `" first.`
		switch {
		case other.Name == approver.Name && (other.Key == approver.Key || other.Key == ""):
			approver.Passkeys = other.Passkeys
		case strings.EqualFold(other.Name, approver.Name):
			return fault.New(fault.InvalidArgument, next, "%s is already an approver", other.Name)
		case other.Key == approver.Key:
			return fault.New(fault.InvalidArgument, next, "this key is already listed, for %s", other.Name)
		}
	}
	return tx.PutApprover(approver)
}
