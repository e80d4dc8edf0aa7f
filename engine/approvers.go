package engine

import (
	"context"
	"regexp"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/policy"
)

// Approver is a person whose signature counts.
type Approver struct {
	Name string `json:"name"`
	// Key is the public key as in authorized_keys, and Fingerprint is as "ssh-keygen -l" prints it.
	Key         string    `json:"key"`
	Fingerprint string    `json:"fingerprint"`
	AddedBy     string    `json:"added_by"`
	AddedAt     time.Time `json:"added_at"`
}

func approverOf(stored state.Approver) Approver {
	approver := Approver{Name: stored.Name, Key: stored.Key, AddedBy: stored.Actor, AddedAt: stored.At}
	if key, err := policy.ParsePublicKey([]byte(stored.Key)); err == nil {
		approver.Fingerprint = ssh.FingerprintSHA256(key)
	}
	return approver
}

var approverName = regexp.MustCompile(`^[\pL\pN][\pL\pN._@+-]{0,127}$`)

// AddApprover lists a person with the content of their .pub file. From then on only signatures count.
func (e *Engine) AddApprover(ctx context.Context, caller Caller, name string, publicKey []byte) (*Approver, error) {
	var added Approver
	err := e.call(ctx, caller, "approvers add", map[string]string{"name": name}, func(c *call) error {
		if err := requireDirect(caller, "adding an approver"); err != nil {
			return err
		}
		if !approverName.MatchString(name) {
			return fault.New(fault.InvalidArgument, "Use letters, digits and . _ @ + -, such as the person's user name.", "%q cannot be an approver's name", name)
		}
		key, err := policy.ParsePublicKey(publicKey)
		if err != nil {
			return fault.New(fault.InvalidArgument, `Give a public key file, such as the id_ed25519.pub that "ssh-keygen -t ed25519" writes.`,
				"the key of %s: %v", name, err)
		}
		c.entry.Message = ssh.FingerprintSHA256(key)
		return c.commit(ctx, func(tx *state.Tx) error {
			approver := state.Approver{Name: name, Key: strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))), Actor: caller.Actor, At: tx.Now()}
			added = approverOf(approver)
			return addApprover(tx, approver)
		})
	})
	if err != nil {
		return nil, err
	}
	return &added, nil
}

// addApprover keeps names and keys one to one, so that one person counts once.
func addApprover(tx *state.Tx, approver state.Approver) error {
	listed, err := tx.Approvers()
	if err != nil {
		return err
	}
	for _, other := range listed {
		next := `Run "plangate approvers remove ` + other.Name + `" first.`
		switch {
		case other.Name == approver.Name && other.Key == approver.Key:
		case strings.EqualFold(other.Name, approver.Name):
			return fault.New(fault.InvalidArgument, next, "%s is already an approver", other.Name)
		case other.Key == approver.Key:
			return fault.New(fault.InvalidArgument, next, "this key is already listed, for %s", other.Name)
		}
	}
	return tx.PutApprover(approver)
}

// RemoveApprover takes a person off the list. Their approvals stop counting at once.
func (e *Engine) RemoveApprover(ctx context.Context, caller Caller, name string) error {
	return e.call(ctx, caller, "approvers remove", map[string]string{"name": name}, func(c *call) error {
		if err := requireDirect(caller, "removing an approver"); err != nil {
			return err
		}
		return c.commit(ctx, func(tx *state.Tx) error { return tx.RemoveApprover(name) })
	})
}

// Approvers returns the list, by name.
func (e *Engine) Approvers(ctx context.Context, caller Caller) (approvers []Approver, err error) {
	err = e.call(ctx, caller, "approvers list", nil, func(c *call) error {
		if err := requireDirect(caller, "listing the approvers"); err != nil {
			return err
		}
		return c.store.View(ctx, func(tx *state.Tx) error {
			listed, err := tx.Approvers()
			approvers = make([]Approver, len(listed))
			for i, stored := range listed {
				approvers[i] = approverOf(stored)
			}
			return err
		})
	})
	return approvers, err
}
