package engine

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/crypt"
	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
)

// Backup returns a consistent copy of the whole state, secrets included, which is encrypted if the state is.
// The caller must be direct.
func (e *Engine) Backup(ctx context.Context, caller Caller) ([]byte, error) {
	var backup []byte
	act := operatorAct{name: "state backup"}
	err := e.operate(ctx, caller, act, nil, func(c *state.Call) error {
		c.Wanted = true
		return c.Store.View(ctx, func(tx *state.Tx) (err error) {
			backup, err = tx.Backup()
			return err
		})
	})
	return backup, err
}

// Restored says what Restore did.
type Restored struct {
	Estate string `json:"estate"`
	// Location says where the state is, without any password.
	Location string `json:"location"`
	Records  int    `json:"records"`
	// RolledBack is set when the state was this same estate's, and only its records and outputs were put back.
	RolledBack bool `json:"rolled_back,omitempty"`
	// Recovered is the address whose result a recovery file held.
	Recovered string `json:"recovered,omitempty"`
}

// Restore reads a backup, of either backend, or a recovery file into the state, and creates the state if need be.
// A backup goes over a state that is in use only with force. The caller must be direct.
func (e *Engine) Restore(ctx context.Context, caller Caller, data []byte, force bool) (*Restored, error) {
	if err := caller.atGate().RequireOperator("state restore"); err != nil {
		return nil, err
	}
	if state.IsRecovery(data) {
		return e.importRecovery(ctx, caller, data)
	}
	// A dead process must not pass for a running apply. Whatever is wrong with the state, Restore says so.
	_, _ = e.states.Open(ctx)
	act := newEntry(caller, "state restore", map[string]bool{"force": force})
	done, err := e.states.Access.Restore(ctx, e.states.Location, data, force, act)
	if err != nil {
		return nil, fault.From(err, fault.StateError)
	}
	return &Restored{
		Estate: done.Estate, Location: done.Location, Records: done.Records, RolledBack: done.RolledBack,
	}, nil
}

func (e *Engine) importRecovery(ctx context.Context, caller Caller, data []byte) (*Restored, error) {
	var restored *Restored
	err := e.call(ctx, caller, "state restore", nil, func(c *state.Call) error {
		return c.Commit(ctx, func(tx *state.Tx) error {
			a, err := tx.ImportRecovery(data)
			c.Entry.Message = "recovered the result for " + string(a)
			restored = &Restored{
				Estate: c.Store.Estate(), Location: c.Store.Location(), Records: 1, Recovered: string(a),
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return restored, nil
}

// IsRecoveryFile reports whether data is a recovery file, which Restore adds to the state, and not a backup.
func IsRecoveryFile(data []byte) bool { return state.IsRecovery(data) }

// WritePrivateFile writes a file that only its owner can read, whole or not at all.
// It is for what holds secrets, such as a backup. The file's directory must exist.
func WritePrivateFile(path string, data []byte) error {
	return atomicfile.Write(path, data, 0o600)
}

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
