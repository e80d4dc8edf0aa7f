package hcl

import (
	"strings"

	hcllib "github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// lockFile is .terraform.lock.hcl. A later release may add to it.
type lockFile struct {
	Providers []struct {
		Source  string      `hcl:"source,label"`
		Version string      `hcl:"version"`
		Hashes  []string    `hcl:"hashes,optional"`
		Rest    hcllib.Body `hcl:",remain"`
	} `hcl:"provider,block"`
	Rest hcllib.Body `hcl:",remain"`
}

// pinsOf returns the entries of OpenTofu's lock file, by the providers' sources. Without the file there are none.
func pinsOf(src *snapshot.Snapshot) (map[string]*lang.ForeignPin, error) {
	pins := map[string]*lang.ForeignPin{}
	file, ok := src.File(hclfiles.LockPath)
	if !ok {
		return pins, nil
	}
	var lock lockFile
	syntax, problems := hclsyntax.ParseConfig(file.Data, file.Path, hcllib.InitialPos)
	if !problems.HasErrors() {
		problems = gohcl.DecodeBody(syntax.Body, nil, &lock)
	}
	if problems.HasErrors() {
		damaged := lang.Invalid(diagnosticsOf(problems))
		damaged.Next = "Restore " + file.Path + " from version control, or delete it and run plangate init."
		return nil, damaged
	}
	for _, entry := range lock.Providers {
		host, _, _ := strings.Cut(entry.Source, "/")
		source := addr.ProviderKey(entry.Source)
		// Where both programs have written an entry, OpenTofu's counts.
		if pins[source] == nil || host == hclfiles.DefaultRegistry {
			pins[source] = &lang.ForeignPin{File: file.Path, Host: host, Version: entry.Version, Hashes: entry.Hashes}
		}
	}
	return pins, nil
}

// checkPins refuses to evaluate with a provider that the lock file has moved on from, as it may after a git pull.
func checkPins(input lang.Input) error {
	pins, err := pinsOf(input.Source)
	if err != nil {
		return err
	}
	for _, installed := range input.Providers {
		if pin := pins[addr.ProviderKey(installed.Source)]; pin != nil && pin.Version != installed.Version {
			return fault.New(fault.InvalidSpec, "Run plangate init.",
				"%s pins provider %s at %s, but %s is installed",
				pin.File, installed.Source, pin.Version, installed.Version)
		}
	}
	return nil
}

func diagnosticsOf(problems hcllib.Diagnostics) []fault.Diagnostic {
	var diagnostics []fault.Diagnostic
	for _, problem := range problems {
		message := strings.TrimSuffix(problem.Summary+": "+problem.Detail, ".")
		var at fault.Position
		if problem.Subject != nil {
			at = positionOf(*problem.Subject)
		}
		diagnostics = append(diagnostics, lang.Diagnose(at, "", "%s", message))
	}
	return diagnostics
}

func positionOf(at hcllib.Range) fault.Position {
	return fault.Position{File: at.Filename, Line: at.Start.Line, Column: at.Start.Column}
}
