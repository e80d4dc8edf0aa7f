package engine

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Variable is one -var, or one -var-file if File is set.
type Variable struct {
	Name, Value string
	File        string
}

// setVariables gives the input what the environment and the options say of variables. The files are read anew.
// A CUE root has only tags, so there a variable is one.
func (e *Engine) setVariables(input *lang.Input) (err error) {
	if e.root.Auditor() == nil {
		return e.setAsTags(input)
	}
	input.Settings, err = e.settingsOf(input.Source)
	return err
}

// settingsOf returns what the environment and the options say of the variables of a root that is not in CUE.
func (e *Engine) settingsOf(src *snapshot.Snapshot) ([]snapshot.Setting, error) {
	given, err := e.optionSettings()
	return append(e.root.Auditor().Settings(src, os.Environ()), given...), err
}

// optionSettings returns each -var and -var-file, in their order.
func (e *Engine) optionSettings() ([]snapshot.Setting, error) {
	var settings []snapshot.Setting
	for _, variable := range e.options.Variables {
		setting := snapshot.Setting{From: snapshot.FromFlag, Name: variable.Name, Text: variable.Value}
		if variable.File != "" {
			data, err := os.ReadFile(e.options.absolute(variable.File))
			if failure, ok := errors.AsType[*fs.PathError](err); ok {
				return nil, fault.New(fault.InvalidArgument, "Correct -var-file. A relative path starts at the root.",
					"the variable file %s cannot be read: %w", variable.File, failure.Err)
			}
			name := filepath.ToSlash(variable.File)
			setting = snapshot.Setting{From: snapshot.FromFile, Name: name, Text: string(data)}
		}
		settings = append(settings, setting)
	}
	return settings, nil
}

// settings returns what gives the variables of the root on disk their values.
func (e *Engine) settings() ([]snapshot.Setting, error) {
	if e.root.Auditor() == nil {
		return nil, nil
	}
	src, err := e.root.Read()
	if err != nil {
		return nil, err
	}
	return e.settingsOf(src)
}

func (e *Engine) setAsTags(input *lang.Input) error {
	if len(e.options.Variables) == 0 {
		return nil
	}
	tags := map[string]string{}
	for _, variable := range e.options.Variables {
		if variable.File != "" {
			return fault.New(fault.InvalidArgument, "Give each value with -t NAME=VALUE.",
				"-var-file is for a root of .tf files, and this one is in CUE")
		}
		tags[variable.Name] = variable.Value
	}
	maps.Copy(tags, input.Tags)
	input.Tags = tags
	return nil
}

// withoutSecretTags returns the arguments of a call for the transcript, with the tags of secret variables masked.
func (e *Engine) withoutSecretTags(arguments any, inputs Inputs) any {
	if e.root.Auditor() == nil || len(inputs.Tags) == 0 {
		return arguments
	}
	proposed, err := e.root.Propose(inputs.asDrafts())
	src := proposed.Source
	if err != nil {
		src, err = e.root.Read()
	}
	var secret []string
	if err == nil {
		secret = e.gate.SecretTags(src, inputs.Tags)
	}
	if len(secret) == 0 {
		return arguments
	}
	var members map[string]json.RawMessage
	encoded, _ := json.Marshal(arguments) // Arguments are plain data, and an object.
	_ = json.Unmarshal(encoded, &members)
	members["tags"], _ = json.Marshal(plan.MaskTags(inputs.Tags, secret))
	return members
}
