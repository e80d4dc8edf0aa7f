package engine

import (
	"context"
	"os"
	"path/filepath"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// remoteOutputs reads the outputs that are not sensitive from another root, or from a state itself.
func (e *Engine) remoteOutputs(ctx context.Context, location string) (cty.Value, error) {
	if !state.IsURL(location) {
		location = stateOfRoot(e.absolute(location))
	}
	store, _, err := state.Open(ctx, location, false)
	if fault.Is(err, fault.StateMissing) {
		return cty.NilVal, fault.New(fault.NotFound, "Correct state.path, or apply that root first.",
			"there is no state at the path that it names")
	}
	if err != nil {
		return cty.NilVal, err
	}
	defer store.Close()
	snapshot, err := store.Snapshot(ctx)
	if err != nil {
		return cty.NilVal, err
	}
	outputs := map[string]cty.Value{}
	for a, output := range snapshot.Outputs {
		if !output.Sensitive {
			outputs[outputName(a)] = eval.LoadOutput(output)
		}
	}
	return cty.ObjectVal(outputs), nil
}

// stateOfRoot returns where the root at dir keeps its state.
// A directory without a specification is taken to be a state.
func stateOfRoot(dir string) string {
	if source.IsRoot(frontEnd, dir) {
		var declared string
		if src, err := source.NewReader(frontEnd, dir).Read(); err == nil {
			declared = frontEnd.StatePath(src)
		}
		return locateState(dir, declared)
	}
	if info, err := os.Stat(filepath.Join(dir, defaultState)); err == nil && info.IsDir() {
		return filepath.Join(dir, defaultState)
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
