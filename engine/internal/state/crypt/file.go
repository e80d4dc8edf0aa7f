package crypt

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Version is the format version of everything that is encrypted. It lies far above the versions of what
// is inside, which go on counting from 1, so a program that knows no encryption asks to be upgraded.
const Version = 101

// Kind is the first line of an encrypted file, with a place for the version. An age file follows it.
// The line starts as that of a file in the clear does.
type Kind string

// The files that an encrypted state's secrets go into.
const (
	PlanFile     Kind = `{"format":"plangate-plan","version":%d,"encrypted":"age"}`
	Backup       Kind = `{"plangate_backup":%d,"encrypted":"age"}`
	RecoveryFile Kind = `{"plangate_recovery":%d,"encrypted":"age"}`
)

func (k Kind) header() []byte { return fmt.Appendf(nil, string(k), Version) }

// Holds reports whether data is an encrypted file of this kind.
func (k Kind) Holds(data []byte) bool { return bytes.HasPrefix(data, k.header()) }

// Seal returns a file's content encrypted for the recipients, or as it is if there are none.
func (k Kind) Seal(data []byte, recipients Recipients) ([]byte, error) {
	if len(recipients) == 0 {
		return data, nil
	}
	encrypted, err := recipients.Encrypt(data)
	if err != nil {
		return nil, err
	}
	return bytes.Join([][]byte{k.header(), encrypted}, []byte("\n")), nil
}

// Open undoes Seal. what names the file in errors.
func (k Kind) Open(what string, data []byte, identity *Identity) ([]byte, error) {
	if !k.Holds(data) {
		return data, nil
	}
	_, encrypted, _ := bytes.Cut(data, []byte("\n"))
	data, err := identity.Decrypt(encrypted)
	if errors.Is(err, ErrDamaged) {
		return nil, fault.New(fault.InvalidArgument, "Copy the file again, as binary data. Nothing was changed.",
			"%s is damaged: %w", what, err)
	}
	if err != nil {
		return nil, fault.New(fault.StateError,
			"Set PLANGATE_IDENTITY to the file with a private key that the state had when this file was written. "+
				"Nothing was changed.",
			"%s is encrypted, and %w", what, err)
	}
	return data, nil
}
