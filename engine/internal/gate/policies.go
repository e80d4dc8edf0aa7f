package gate

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/policy"
)

const maxPolicySize = 1 << 20

// Policy is a policy's text, not yet checked. Name is its file as the operator gave it.
type Policy struct {
	Name, Digest string
	Text         []byte
	// Stored is set on the policy that the state holds.
	Stored bool
}

// LoadPolicies reads policy files. Relative paths start at dir.
func LoadPolicies(dir string, files []string) ([]Policy, error) {
	var policies []Policy
	for _, name := range files {
		path := name
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, name)
		}
		text, err := readPolicy(path)
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			err = failure.Err
		}
		if err != nil {
			return nil, fault.New(fault.PolicyInvalid, "Ask the operator to restore the file; a relative path starts at the root.",
				"the policy %s cannot be read: %v", name, err)
		}
		policies = append(policies, Policy{Name: name, Digest: policy.Digest(text), Text: text})
	}
	return policies, nil
}

func readPolicy(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(file, maxPolicySize+1))
	if len(text) > maxPolicySize {
		err = fmt.Errorf("it is larger than %d MiB", maxPolicySize>>20)
	}
	return text, errors.Join(err, file.Close())
}

// StoredPolicy returns the policy that binds every door, or nil.
func StoredPolicy(tx *state.Tx) (*Policy, error) {
	stored, err := tx.Policy()
	if err != nil || stored == nil {
		return nil, err
	}
	return &Policy{Name: stored.Name, Digest: policy.Digest(stored.Text), Text: stored.Text, Stored: true}, nil
}
