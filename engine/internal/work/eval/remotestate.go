package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
)

// RemoteState is what terraform_remote_state finds at a path.
type RemoteState struct {
	// Outputs goes by name. The sensitive ones are marked.
	Outputs map[string]cty.Value
	Warning string
}

// RemoteStates returns the RemoteState of [Parts] for a root. A path names a state file of OpenTofu's or a plangate
// root. A root that has given up its terraform.tfstate for a plangate state is still found by that file's path.
func RemoteStates(from *lang.Root, access state.Access) func(ctx context.Context, path string) (RemoteState, error) {
	return func(ctx context.Context, path string) (RemoteState, error) {
		location := lang.Absolute(from.Dir(), path)
		info, err := os.Stat(location)
		switch {
		case err == nil && info.IsDir():
		case errors.Is(err, fs.ErrNotExist) && filepath.Base(location) == tfstate.DefaultName:
			location = filepath.Dir(location)
		case err == nil && info.Mode().IsRegular():
			return readStateFile(location, path)
		default:
			return RemoteState{}, noRemoteState(path)
		}
		outputs, err := recordedOutputs(ctx, access, stateOfRoot(from.Language, location))
		if fault.Is(err, fault.StateMissing) {
			return RemoteState{}, noRemoteState(path)
		}
		found := RemoteState{Outputs: map[string]cty.Value{}}
		for a, output := range outputs {
			found.Outputs[strings.TrimPrefix(outputName(a), "output.")] = LoadOutput(output)
		}
		return found, err
	}
}

func noRemoteState(path string) error {
	return fault.New(fault.NotFound, "Correct config.path, or apply that root first.", "there is no state at %s", path)
}

func readStateFile(location, shown string) (RemoteState, error) {
	data, err := os.ReadFile(location)
	if err != nil {
		return RemoteState{}, err
	}
	file, err := tfstate.Decode(shown, data)
	if err != nil {
		return RemoteState{}, err
	}
	found := RemoteState{Outputs: map[string]cty.Value{}}
	for name, output := range file.Outputs {
		recorded := state.Output{Value: output.Value, Type: output.Type, Sensitive: output.Sensitive}
		found.Outputs[name] = LoadOutput(recorded)
	}
	if _, err := os.Stat(filepath.Join(filepath.Dir(location), state.DefaultDir)); err == nil {
		found.Warning = fmt.Sprintf("%s has a plangate state beside it, and may be out of date; "+
			"to read that one, set config.path to the root's directory", shown)
	}
	return found, nil
}

func isRemoteState(node *lang.Node) bool {
	return node.Type == "terraform_remote_state" && node.Source == addr.TerraformProvider
}

// readRemoteState answers for terraform_remote_state. The configuration has no marks.
func (r *Run) readRemoteState(ctx context.Context, node *lang.Node, config cty.Value) (cty.Value, error) {
	path, err := remoteStatePath(config)
	if err != nil {
		return cty.NilVal, Mistake(node, err.Error())
	}
	found, err := r.remoteState(ctx, path)
	if err != nil {
		return cty.NilVal, err
	}
	if found.Warning != "" {
		r.warnings.Add(node.Addr, found.Warning)
	}
	outputs := map[string]cty.Value{}
	if defaults := config.GetAttr("defaults"); !defaults.IsNull() {
		if !lang.IsKeyed(defaults.Type()) {
			return cty.NilVal, Mistake(node, "defaults must be an object")
		}
		maps.Copy(outputs, defaults.AsValueMap())
	}
	maps.Copy(outputs, found.Outputs)
	attributes := config.AsValueMap()
	attributes["outputs"] = cty.ObjectVal(outputs)
	return cty.ObjectVal(attributes), nil
}

// remoteStatePath returns the path at which the local backend keeps a workspace's state.
func remoteStatePath(config cty.Value) (string, error) {
	if backend := config.GetAttr("backend"); !backend.RawEquals(cty.StringVal("local")) {
		return "", errors.New(`only the backend "local" is supported; ` +
			"save that state with tofu state pull, and set config.path to the file")
	}
	settings := map[string]string{}
	if given := config.GetAttr("config"); !given.IsNull() {
		if !lang.IsKeyed(given.Type()) {
			return "", errors.New("config must be an object")
		}
		for name, value := range given.AsValueMap() {
			switch {
			case name != "path" && name != "workspace_dir":
				return "", errors.New("the local backend's config takes only path and workspace_dir")
			case value.IsNull():
			case value.Type() != cty.String:
				return "", fmt.Errorf("config.%s must be a string", name)
			default:
				settings[name] = value.AsString()
			}
		}
	}
	workspace := config.GetAttr("workspace")
	if workspace.IsNull() || workspace.AsString() == "default" {
		return cmp.Or(settings["path"], tfstate.DefaultName), nil
	}
	dir := cmp.Or(settings["workspace_dir"], "terraform.tfstate.d")
	return filepath.Join(dir, workspace.AsString(), tfstate.DefaultName), nil
}
