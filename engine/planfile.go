package engine

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
)

// ShowPlanFile reads a plan file for a direct caller. It needs no state, and so cannot tell whether the plan still holds.
func (e *Engine) ShowPlanFile(_ context.Context, caller Caller, path string, showSensitive bool) (*Document, error) {
	if err := requireDirect(caller, "reading a plan file"); err != nil {
		return nil, err
	}
	file, saved, err := e.readPlanFile(path)
	if err != nil {
		return nil, err
	}
	doc := saved.Document(saved.Changes, secrets.Projection{ShowSensitive: showSensitive})
	var policies []string
	for _, policy := range file.Verdict.Policies {
		if !policy.Stored {
			policies = append(policies, policy.Name)
		}
	}
	doc.Digest, doc.Verdict, doc.Next = file.Digest, file.Verdict, "Run: "+ApplyCommand("plangate", path, policies)
	for i, c := range doc.Changes {
		doc.Changes[i].Applied = plan.Done(file.Applied).Has(addr.Addr(c.Addr))
	}
	switch left := len(saved.Select(nil, file.Applied)); {
	case len(saved.Changes) == 0:
		doc.Status, doc.Next = report.Empty, "Nothing to apply."
	case left == 0:
		doc.Status, doc.Next = report.Applied, "Nothing: the plan has been applied."
	case left < len(saved.Changes):
		doc.Status = report.Partial
	case file.Verdict.Decision == report.Approve:
		doc.Status = report.NeedsApproval
	default:
		doc.Status = report.Ready
	}
	return doc, nil
}

func (e *Engine) readPlanFile(path string) (*plan.File, *plan.Plan, error) {
	data, err := os.ReadFile(e.absolute(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fault.New(fault.NotFound, "Give the path of a plan file, which starts at the root, or the id of a stored plan.", "there is no plan file %s", path)
	}
	if err != nil {
		return nil, nil, fault.New(fault.InvalidArgument, "Give a file that plangate plan --out wrote.", "reading the plan file: %v", err)
	}
	file, err := plan.DecodeFile(path, data)
	if err != nil {
		return nil, nil, err
	}
	saved, err := plan.Decode(file.Body)
	return file, saved, err
}

// checkPlanFileTarget keeps a slip in a plan file's name from replacing a specification, the state or a device.
func (e *Engine) checkPlanFileTarget(path string) error {
	replaceable := !e.language.IsSource(path)
	if info, err := os.Stat(e.absolute(path)); err == nil && replaceable {
		replaceable = info.Mode().IsRegular()
		if replaceable && info.Size() > 0 && filepath.Ext(path) != ".plan" {
			data, err := os.ReadFile(e.absolute(path))
			replaceable = err == nil && plan.IsFile(data)
		}
	}
	if replaceable {
		return nil
	}
	return fault.New(fault.InvalidArgument, "Choose another name, such as change.plan.", "%s is not a plan file, so the plan is not saved there", path)
}

// writePlanFile replaces the file whole or not at all. Like the state, it holds secrets.
func writePlanFile(store *state.Store, path string, file *plan.File) error {
	data, err := file.Encode(store.Estate(), store.Key())
	if err == nil {
		err = atomicfile.Write(path, data, 0o600)
	}
	if err != nil {
		return fault.New(fault.InvalidArgument, "Choose a path that can be written.", "saving the plan to %s: %v", path, err)
	}
	return nil
}

// markApplied notes in a plan file what was carried out, beside what another apply of the same file has noted.
func (e *Engine) markApplied(store *state.Store, path, digest string, done plan.Done) error {
	file, _, err := e.readPlanFile(path)
	if err != nil || file.Digest != digest {
		return err // It now holds another plan.
	}
	if err := file.Verify(path, store.Estate(), store.Key()); err != nil {
		return err
	}
	applied := maps.Clone(done)
	maps.Copy(applied, file.Applied)
	file.Applied = applied
	return writePlanFile(store, e.absolute(path), file)
}
