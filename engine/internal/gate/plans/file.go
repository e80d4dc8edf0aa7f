package plans

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/crypt"
	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
)

// FilePath is where a plan file lies.
type FilePath struct {
	// Name is the path as the user gave it, for messages.
	Name     string
	Absolute string
}

// ReadFile reads a plan file. Nothing in it may be acted on before its Verify has passed.
func ReadFile(path FilePath, identity *crypt.Identity) (*plan.File, *plan.Plan, error) {
	data, err := os.ReadFile(path.Absolute)
	if errors.Is(err, fs.ErrNotExist) {
		const next = "Give the path of a plan file, which starts at the root, or the id of a stored plan."
		return nil, nil, fault.New(fault.NotFound, next, "there is no plan file %s", path.Name)
	}
	if err != nil {
		const next = "Give a file that plangate plan --out wrote."
		return nil, nil, fault.New(fault.InvalidArgument, next, "reading the plan file: %w", err)
	}
	data, err = crypt.PlanFile.Open("the plan file "+path.Name, data, identity)
	if err != nil {
		return nil, nil, err
	}
	file, err := plan.DecodeFile(path.Name, data)
	if err != nil {
		return nil, nil, err
	}
	saved, err := plan.Decode(file.Body)
	return file, saved, err
}

// ShowFile shows a plan file. It reads no state, and so cannot tell whether the plan still holds.
// Next is empty while there is something to apply.
func ShowFile(path FilePath, identity *crypt.Identity, projection secrets.Projection) (*report.Document, error) {
	file, saved, err := ReadFile(path, identity)
	if err != nil {
		return nil, err
	}
	doc := saved.Document(saved.Changes, projection)
	doc.Digest = file.Digest
	doc.Verdict = file.Verdict
	for i, c := range doc.Changes {
		doc.Changes[i].Applied = plan.Done(file.Applied).Has(addr.Addr(c.Addr))
	}

	left := len(saved.Select(nil, file.Applied))
	standing := Standing{Empty: saved.Empty(), Verdict: file.Verdict}
	if left < len(saved.Changes) {
		standing.Runs = []Run{{Whole: left == 0, Status: report.Applied}}
	}
	doc.Status = Status(standing)
	if Settled(doc.Status) {
		doc.Next = nextStep(doc.Status, doc.PlanID, "")
	}
	return doc, nil
}

// CheckTarget keeps a slip in a plan file's name from replacing a specification, the state or a device.
func CheckTarget(path FilePath, language lang.Language) error {
	if !language.IsSource(path.Name) && mayReplace(path.Absolute) {
		return nil
	}
	return fault.New(fault.InvalidArgument, "Choose another name, such as change.plan.",
		"%s is not a plan file, so the plan is not saved there", path.Name)
}

func mayReplace(path string) bool {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return true // Nothing is there, or else writing will say what is wrong.
	case !info.Mode().IsRegular():
		return false
	case info.Size() == 0, filepath.Ext(path) == ".plan":
		return true
	}
	data, err := os.ReadFile(path)
	return err == nil && plan.IsFile(data)
}

// WriteFile replaces the file whole or not at all. It holds secrets, and is encrypted if the state is.
func WriteFile(store *state.Store, path FilePath, file *plan.File) error {
	data, err := file.Encode(store.Estate(), store.Key())
	if err == nil {
		data, err = crypt.PlanFile.Seal(data, store.Recipients())
	}
	if err == nil {
		err = atomicfile.Write(path.Absolute, data, 0o600)
	}
	if err != nil {
		return fault.New(fault.InvalidArgument, "Choose a path that can be written.",
			"saving the plan to %s: %w", path.Absolute, err)
	}
	return nil
}

// MarkApplied notes in a plan file what was carried out, beside what another apply of the same file has noted.
func MarkApplied(store *state.Store, path FilePath, digest string, done plan.Done) error {
	file, _, err := ReadFile(path, store.Identity())
	if err != nil {
		return err
	}
	if file.Digest != digest {
		return nil // It now holds another plan.
	}
	if err := file.Verify(path.Name, store.Estate(), store.Key()); err != nil {
		return err
	}
	applied := maps.Clone(done)
	maps.Copy(applied, file.Applied)
	file.Applied = applied
	return WriteFile(store, path, file)
}
