package hclfiles

import (
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Settings returns all that gives values to the root's variables, in OpenTofu's order, in which the last wins:
// the environment, terraform.tfvars, *.auto.tfvars, -var and -var-file as they were given, and then the tags.
func Settings(input lang.Input) []snapshot.Setting {
	var environment, defaults, automatic, given []snapshot.Setting
	for _, setting := range input.Settings {
		if setting.From == snapshot.FromEnv {
			environment = append(environment, setting)
		} else {
			given = append(given, setting)
		}
	}
	for _, file := range AutoVariables(input.Source) {
		setting := snapshot.Setting{From: snapshot.FromFile, Name: file.Path, Text: string(file.Data)}
		if strings.TrimSuffix(file.Path, ".json") == "terraform.tfvars" {
			defaults = append(defaults, setting)
		} else {
			automatic = append(automatic, setting)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(input.Tags)) {
		given = append(given, snapshot.Setting{From: snapshot.FromFlag, Name: name, Text: input.Tags[name]})
	}
	return slices.Concat(environment, defaults, automatic, given)
}

// AutoVariables returns the files of the root that set variables without being named by -var-file.
func AutoVariables(src *snapshot.Snapshot) []snapshot.File {
	return slices.DeleteFunc(filesIn(src, "."), func(file snapshot.File) bool { return !isAutoVariables(file.Path) })
}
