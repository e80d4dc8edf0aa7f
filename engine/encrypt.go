package engine

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/crypt"
)

// Encryption says how the state is stored.
type Encryption struct {
	// Location says where the state is, without any password.
	Location string `json:"location"`
	// Recipients lists the public keys that the state is encrypted for. It is empty for a state in the clear.
	Recipients []string `json:"recipients"`
	Warnings   []string `json:"warnings,omitempty"`
}

// EncryptRequest says whom to encrypt the state for.
type EncryptRequest struct {
	// Recipients are age or SSH public keys, each given as itself or as a file that lists some.
	Recipients []string
	// Force goes on although no key of the engine's own identity is among them.
	Force bool
}

// Encrypt encrypts the state. On an encrypted state the recipients take the place of the present ones.
// The caller must be direct.
func (e *Engine) Encrypt(ctx context.Context, caller Caller, request EncryptRequest) (*Encryption, error) {
	const act = "state encrypt"
	if err := caller.atGate().RequireOperator(act); err != nil {
		return nil, err
	}
	recipients, err := e.readRecipients(request.Recipients)
	if err != nil {
		return nil, err
	}
	// This finds keys that cannot be mixed, and below whether the caller is about to lock itself out.
	sample, err := recipients.Encrypt(nil)
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "Choose other keys. Nothing was changed.",
			"the state cannot be encrypted for these keys: %w", err)
	}
	store, err := e.states.Open(ctx)
	if err != nil {
		return nil, fault.From(err, fault.StateError)
	}
	if err := store.Identity().Check(); err != nil {
		return nil, fault.New(fault.InvalidArgument, "Correct PLANGATE_IDENTITY. Nothing was changed.", "%w", err)
	}
	_, lockedOut := store.Identity().Decrypt(sample)
	// A caller with no identity has no key to lose: it is encrypting a state in the clear for others.
	if lockedOut != nil && store.Identity() != nil && !request.Force {
		return nil, fault.New(fault.InvalidArgument,
			"Add your own public key with --recipient, or a recipient's private key to that file. "+
				"To give up your access on purpose, add --force. Nothing was changed.",
			"this would lock you out of the state: none of the recipients has its private key in %s",
			e.options.Identity)
	}
	entry := newEntry(caller, act, map[string]crypt.Recipients{"recipients": recipients})
	if err := store.SetRecipients(ctx, recipients, entry); err != nil {
		return nil, fault.From(err, fault.StateError)
	}
	result := &Encryption{Location: store.Location(), Recipients: recipients}
	if lockedOut != nil {
		result.Warnings = []string{"the next command needs one of the private keys, but " + lockedOut.Error()}
	}
	return result, nil
}

// Decrypt stores an encrypted state in the clear again. It leaves any other as it is. The caller must be direct.
func (e *Engine) Decrypt(ctx context.Context, caller Caller) (*Encryption, error) {
	const act = "state decrypt"
	if err := caller.atGate().RequireOperator(act); err != nil {
		return nil, err
	}
	store, err := e.states.Open(ctx)
	if err != nil {
		return nil, fault.From(err, fault.StateError)
	}
	if store.Recipients() != nil {
		if err := store.SetRecipients(ctx, nil, newEntry(caller, act, nil)); err != nil {
			return nil, fault.From(err, fault.StateError)
		}
	}
	return &Encryption{Location: store.Location(), Recipients: []string{}}, nil
}

// CheckKey fails if the state is encrypted and the engine's identity does not open it. It writes nothing.
// A state that is missing or out of reach passes; a call that needs it reports that.
func (e *Engine) CheckKey(ctx context.Context) error { return e.states.CheckKey(ctx) }

// LooksLikeKey reports whether text is an age or SSH key, public or private, rather than the name of a file.
func LooksLikeKey(text string) bool { return crypt.LooksLikeKey(text) }

func (e *Engine) readRecipients(keysOrFiles []string) (crypt.Recipients, error) {
	const next = "Give an age or SSH public key, or a file with one on each line. Nothing was changed."
	if len(keysOrFiles) == 0 {
		return nil, fault.New(fault.InvalidArgument, next, "no recipient was given")
	}
	var all crypt.Recipients
	for i, given := range keysOrFiles {
		text := []byte(given)
		// What is not known to be a file's name is not quoted: it may be a private key.
		name := ""
		if !crypt.LooksLikeKey(given) {
			var err error
			name = " (" + given + ")"
			text, err = os.ReadFile(e.options.absolute(given))
			if failed, ok := errors.AsType[*fs.PathError](err); ok {
				return nil, fault.New(fault.InvalidArgument, next,
					"recipient %d%s is neither a public key nor a readable file: %w", i+1, name, failed.Err)
			}
		}
		recipients, err := crypt.ParseRecipients(text)
		if err != nil {
			return nil, fault.New(fault.InvalidArgument, next, "recipient %d%s: %w", i+1, name, err)
		}
		all = append(all, recipients...)
	}
	return all.Distinct(), nil
}

// checkEncryption gives Doctor its findings about an encrypted state.
func checkEncryption(ctx context.Context, store *state.Store) []Finding {
	var unfinished bool
	err := store.View(ctx, func(tx *state.Tx) (err error) {
		unfinished, err = tx.EncryptionUnfinished()
		return err
	})
	switch {
	case err != nil:
		return []Finding{failedCheck("state", err)}
	case unfinished:
		return []Finding{doubtfulCheck("state", "Run plangate state encrypt again, with the same recipients.",
			"the state is encrypted, but that was not finished: copies from before may be left")}
	case store.Recipients() != nil:
		return []Finding{passedCheck("state", "encrypted for %s", store.Recipients())}
	}
	return nil
}
