package plans

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncose"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/policy"
)

// A passkey signs a challenge. Each kind of challenge is the hash of a text with its own first line,
// so what was signed for one purpose is worth nothing for another.

// RulingChallenge returns what a passkey signs for a ruling: the hash of the text that an SSH key would sign.
func RulingChallenge(statement policy.Statement) []byte { return hashed(statement.Message()) }

// SignInChallenge returns what a passkey signs to open a session. The nonce is the server's.
func SignInChallenge(nonce string) []byte { return hashed([]byte("plangate sign-in v1\n" + nonce)) }

// EnrolmentChallenge returns what a new passkey answers. The invitation's secret makes it fresh.
func EnrolmentChallenge(secret string) []byte {
	return hashed([]byte("plangate enrolment v1\n" + secret))
}

func hashed(text []byte) []byte {
	sum := sha256.Sum256(text)
	return sum[:]
}

var toBase64 = base64.RawURLEncoding.EncodeToString

// PasskeyFingerprint names a passkey among the listed keys.
func PasskeyFingerprint(id []byte) string { return "passkey:" + toBase64(hashed(id)) }

// isAssertion tells a passkey's signature, which is a browser's JSON, from an SSH key's.
func isAssertion(signature []byte) bool { return bytes.HasPrefix(signature, []byte("{")) }

// hostOf returns the name to which a browser ties the passkeys of an origin.
func hostOf(origin string) string {
	parsed, err := url.Parse(origin)
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}

// Asserter returns the listed passkey that signed a challenge, at its own site, after verifying its user.
func (a Approvers) Asserter(challenge, assertion []byte) (ListedKey, error) {
	parsed, err := protocol.ParseCredentialRequestResponseBytes(assertion)
	if err != nil {
		return ListedKey{}, fmt.Errorf("the passkey's signature cannot be read: %w", err)
	}
	key := a[PasskeyFingerprint(parsed.RawID)]
	if key.Passkey == nil {
		return ListedKey{}, errors.New("the passkey is not that of a listed approver")
	}
	if parsed.Response.CollectedClientData.Challenge != toBase64(challenge) {
		return ListedKey{}, errors.New("the passkey signed something else, such as a ruling on another plan")
	}
	const inFrame, verified, present = false, true, true
	origin := key.Passkey.Origin
	err = parsed.Verify(toBase64(challenge), hostOf(origin), "", []string{origin}, nil, nil,
		protocol.TopOriginExplicitVerificationMode, inFrame, verified, present,
		key.Passkey.PublicKey, protocol.SignaturePolicy{})
	if err != nil {
		return ListedKey{}, fmt.Errorf("the passkey's signature is not valid for %s: %w", origin, err)
	}
	return key, nil
}

// PasskeyAlgorithms are the COSE numbers of the kinds of key that can be enrolled, best first.
var PasskeyAlgorithms = []webauthncose.COSEAlgorithmIdentifier{
	webauthncose.AlgEdDSA, webauthncose.AlgES256, webauthncose.AlgRS256,
}

// Invite stores an invitation for a person, and returns its secret.
func Invite(tx *state.Tx, invitation state.Invitation) (secret string, err error) {
	if err := checkApproverName(invitation.Name); err != nil {
		return "", err
	}
	if _, err := approverNamed(tx, invitation.Name); err != nil {
		return "", err
	}
	return tx.Invite(invitation)
}

// Invited returns the invitation in force that has a secret, or a forbidden error.
func Invited(tx *state.Tx, secret string) (*state.Invitation, error) {
	const next = `Ask an operator for a new link from "plangate approvers invite NAME".`
	invitation, err := tx.FindInvitation(secret)
	switch {
	case err != nil:
		return nil, err
	case invitation == nil:
		return nil, fault.New(fault.Forbidden, next, "this invitation has been used, was withdrawn, or is incomplete")
	case !tx.Now().Before(invitation.Expires):
		return nil, fault.New(fault.Forbidden, next,
			"this invitation expired at %s", invitation.Expires.UTC().Format(time.RFC3339))
	}
	return invitation, nil
}

// Enrol uses up an invitation, and lists the passkey that a browser made for it at origin.
func Enrol(tx *state.Tx, secret, origin string, credential []byte) (ListedKey, error) {
	invitation, err := Invited(tx, secret)
	if err != nil {
		return ListedKey{}, err
	}
	passkey, err := newPasskey(EnrolmentChallenge(secret), origin, credential)
	if err != nil {
		const next = "Try again, with a passkey that asks for a PIN, a finger or a face."
		return ListedKey{}, fault.New(fault.Forbidden, next, "the passkey cannot be enrolled: %w", err)
	}
	passkey.Actor = invitation.Actor
	passkey.At = tx.Now()
	if err := addPasskey(tx, invitation, passkey); err != nil {
		return ListedKey{}, err
	}
	_, err = tx.DropInvitations(invitation.Name)
	return ListedKey{Name: invitation.Name, Passkey: &passkey}, err
}

func newPasskey(challenge []byte, origin string, credential []byte) (state.Passkey, error) {
	parsed, err := protocol.ParseCredentialCreationResponseBytes(credential)
	if err != nil {
		return state.Passkey{}, err
	}
	var kinds []protocol.CredentialParameter
	for _, algorithm := range PasskeyAlgorithms {
		kinds = append(kinds,
			protocol.CredentialParameter{Type: protocol.PublicKeyCredentialType, Algorithm: algorithm})
	}
	const inFrame, verified, present = false, true, true
	_, err = parsed.Verify(toBase64(challenge), hostOf(origin), []string{origin}, nil, nil,
		protocol.TopOriginExplicitVerificationMode, inFrame, verified, present,
		nil, kinds, protocol.AttestationPolicy{}, protocol.SignaturePolicy{})
	if err != nil {
		return state.Passkey{}, err
	}
	made := parsed.Response.AttestationObject.AuthData.AttData
	return state.Passkey{ID: made.CredentialID, PublicKey: made.CredentialPublicKey, Origin: origin}, nil
}

func addPasskey(tx *state.Tx, invitation *state.Invitation, passkey state.Passkey) error {
	listed, err := LoadApprovers(tx)
	if err != nil {
		return err
	}
	for _, other := range listed {
		same := other.Passkey != nil &&
			(bytes.Equal(other.Passkey.ID, passkey.ID) || bytes.Equal(other.Passkey.PublicKey, passkey.PublicKey))
		if same {
			return fault.New(fault.Forbidden, "Make a new passkey.", "this passkey is already listed")
		}
	}
	approver, err := approverNamed(tx, invitation.Name)
	if err != nil {
		return err
	}
	if approver == nil {
		approver = &state.Approver{Name: invitation.Name, Actor: invitation.Actor, At: tx.Now()}
	}
	approver.Passkeys = append(approver.Passkeys, passkey)
	return tx.PutApprover(*approver)
}

// approverNamed returns the listed person of that name, or nil. Alice beside alice would be
// two entries for what counts as one person, so a name that differs only in case is refused.
func approverNamed(tx *state.Tx, name string) (*state.Approver, error) {
	listed, err := tx.Approvers()
	for _, approver := range listed {
		if approver.Name == name {
			return &approver, nil
		}
		if strings.EqualFold(approver.Name, name) {
			return nil, fault.New(fault.InvalidArgument, "Spell the name as it is listed.",
				"%s is already an approver", approver.Name)
		}
	}
	return nil, err
}
