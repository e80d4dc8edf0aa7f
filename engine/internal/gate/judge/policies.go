package judge

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/realpath"
	"github.com/plangate/plangate/policy"
)

const maxPolicySize = 1 << 20

// Policy is a policy's text, not yet checked. Name is its file as the operator gave it.
type Policy struct {
	Name, Digest string
	Text         []byte
	// Stored is set on the policy that the state holds.
	Stored bool
	// Origin is where a policy file was read.
	Origin report.FileOrigin
}

// Files names the policy files of a command or server. They are read anew for every judgement.
type Files struct {
	// Dir is where relative names start.
	Dir   string
	Names []string
}

// Load reads the files, and adds the stored policy unless that is nil.
func (f Files) Load(stored *Policy) ([]Policy, error) {
	var policies []Policy
	for _, name := range f.Names {
		path := name
		if !filepath.IsAbs(path) {
			path = filepath.Join(f.Dir, name)
		}
		p, err := load(name, path)
		if err != nil {
			return nil, err
		}
		policies = append(policies, p)
	}
	if stored != nil {
		policies = append(policies, *stored)
	}
	return policies, nil
}

// Reload reads again the file that gave an answer. It reports false if this process cannot read that very file.
func Reload(answer report.Answer) (Policy, bool) {
	if answer.Origin.Path == "" || answer.Origin != originOf(answer.Origin.Path) {
		return Policy{}, false
	}
	p, err := load(answer.Name, answer.Origin.Path)
	return p, err == nil
}

var hostName = sync.OnceValue(func() string {
	name, _ := os.Hostname() // A host without a name is still the same host.
	return name
})

func load(name, path string) (Policy, error) {
	text, err := readPolicy(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil {
		const next = "Ask the operator to restore the file; a relative path starts at the root."
		return Policy{}, fault.New(fault.PolicyInvalid, next, "the policy %s cannot be read: %w", name, err)
	}
	return Policy{Name: name, Digest: policy.Digest(text), Text: text, Origin: originOf(path)}, nil
}

// originOf returns where another process finds the same file. A pipe, such as /dev/stdin, has no origin.
func originOf(path string) report.FileOrigin {
	path = realpath.Of(path)
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return report.FileOrigin{}
	}
	return report.FileOrigin{Host: hostName(), Path: path}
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

// Stored returns the policy that binds every door, or nil.
func Stored(tx *state.Tx) (*Policy, error) {
	stored, err := tx.Policy()
	if err != nil || stored == nil {
		return nil, err
	}
	return &Policy{Name: stored.Name, Digest: policy.Digest(stored.Text), Text: stored.Text, Stored: true}, nil
}

// EmptyWarnings has a warning for each policy without a rule. A file that was truncated, or never filled in,
// would otherwise pass for a guard that every plan has satisfied.
func EmptyWarnings(policies []Policy) []string {
	var warnings []string
	for _, p := range policies {
		if policy.IsEmpty(p.Text) {
			warnings = append(warnings, "the policy "+p.Name+" is empty, so it checks nothing")
		}
	}
	return warnings
}
