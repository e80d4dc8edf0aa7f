package hcl

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/audit"
	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/lang/hcl/outline"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Ephemeral implements lang.Auditor.
func (Language) Ephemeral(input lang.Input) map[string]snapshot.Setting {
	settings := hclfiles.Settings(input)
	if len(settings) == 0 {
		return nil
	}
	ephemeral := audit.Ephemeral(input.Source)
	if len(ephemeral) == 0 {
		return nil
	}
	winners := map[string]snapshot.Setting{}
	for _, setting := range settings {
		for _, name := range namesSetBy(setting) {
			if !slices.Contains(ephemeral, name) {
				continue
			}
			alone := setting
			if setting.From == snapshot.FromFile {
				alone.Text = string(outline.Keep([]byte(setting.Text), func(set string) bool { return set == name }))
			}
			winners[name] = alone
		}
	}
	return winners
}

func namesSetBy(setting snapshot.Setting) []string {
	if setting.From == snapshot.FromFile {
		return outline.Names([]byte(setting.Text))
	}
	return []string{setting.Name}
}

// Without implements lang.Auditor. A setting of which nothing is left is dropped.
func (Language) Without(input lang.Input, variables []string) lang.Input {
	goes := func(name string) bool { return slices.Contains(variables, name) }
	stays := func(name string) bool { return !goes(name) }

	var settings []snapshot.Setting
	for _, setting := range input.Settings {
		names := namesSetBy(setting)
		if !slices.ContainsFunc(names, stays) {
			continue
		}
		if slices.ContainsFunc(names, goes) {
			setting.Text = string(outline.Keep([]byte(setting.Text), stays))
		}
		settings = append(settings, setting)
	}
	input.Settings = settings

	for _, file := range hclfiles.AutoVariables(input.Source) {
		if slices.ContainsFunc(outline.Names(file.Data), goes) {
			files := slices.Clone(input.Source.Files)
			at := slices.IndexFunc(files, func(other snapshot.File) bool { return other.Path == file.Path })
			files[at] = snapshot.File{Path: file.Path, Data: outline.Keep(file.Data, stays)}
			input.Source = snapshot.New(input.Source.Dir, files)
		}
	}
	return input
}
