package eval

import (
	"context"
	"os"
	"path/filepath"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

// RemoteOutputs returns the Outputs of [Parts] for a root: a location is another root, or a state itself.
func RemoteOutputs(from *lang.Root, access state.Access) func(ctx context.Context, location string) (cty.Value, error) {
	return func(ctx context.Context, location string) (cty.Value, error) {
		if !state.IsURL(location) {
			location = stateOfRoot(from.Language, lang.Absolute(from.Dir(), location))
		}
		return outputsOf(ctx, access, location)
	}
}

// outputsOf reads the outputs of a state that are not sensitive.
func outputsOf(ctx context.Context, access state.Access, location string) (cty.Value, error) {
	recorded, err := recordedOutputs(ctx, access, location)
	if fault.Is(err, fault.StateMissing) {
		return cty.NilVal, fault.New(fault.NotFound, "Correct state.path, or apply that root first.",
			"there is no state at the path that it names")
	}
	if err != nil {
		return cty.NilVal, err
	}
	outputs := map[string]cty.Value{}
	for a, output := range recorded {
		if !output.Sensitive {
			outputs[outputName(a)] = LoadOutput(output)
		}
	}
	return cty.ObjectVal(outputs), nil
}

func recordedOutputs(ctx context.Context, access state.Access, location string) (map[addr.Addr]state.Output, error) {
	store, _, err := access.Open(ctx, location, false)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	snapshot, err := store.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return snapshot.Outputs, nil
}

// stateOfRoot returns where the root at dir keeps its state.
// A directory without a specification is taken to be a state.
func stateOfRoot(language lang.Language, dir string) string {
	if source.IsRoot(language, dir) {
		return state.Locate(dir, lang.NewRoot(language, dir, dir).StatePath())
	}
	inner := filepath.Join(dir, state.DefaultDir)
	if info, err := os.Stat(inner); err == nil && info.IsDir() {
		return inner
	}
	return dir
}

// outputName is an output's address, without the quotes of a lone label such as "db-url".
func outputName(a addr.Addr) string {
	if steps := a.Steps(); len(steps) == 1 {
		return steps[0].Label
	}
	return string(a)
}
