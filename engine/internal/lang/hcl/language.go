package hcl

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/audit"
	"github.com/plangate/plangate/engine/internal/lang/hcl/evaluate"
	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Language is the front end for OpenTofu roots.
type Language struct{ hclfiles.Layout }

var _ lang.Auditor = Language{}

// IsRoot reports whether a directory is an OpenTofu root. The policies are files in it that do not count.
func IsRoot(dir string, policies ...string) bool { return hclfiles.IsRoot(dir, policies...) }

// NewEvaluator returns an evaluator for one root.
func (Language) NewEvaluator(limits lang.Limits) lang.ClosableEvaluator {
	return evaluator{evaluate.NewEvaluator(limits)}
}

// ServeWorker returns at once, unless this process is the worker of an evaluator.
func (Language) ServeWorker() { evaluate.ServeWorker() }

// SystemVariables returns none: they are CUE's.
func (Language) SystemVariables() map[string]string { return nil }

// Settings returns the entries TF_VAR_NAME whose NAME the root mentions. A plan stores them, so no other is taken.
func (Language) Settings(src *snapshot.Snapshot, environment []string) []snapshot.Setting {
	var settings []snapshot.Setting
	for _, entry := range slices.Sorted(slices.Values(environment)) {
		assignment, isVariable := strings.CutPrefix(entry, "TF_VAR_")
		name, value, _ := strings.Cut(assignment, "=")
		mentions := func(file snapshot.File) bool { return bytes.Contains(file.Data, []byte(name)) }
		if isVariable && slices.ContainsFunc(hclfiles.ModuleFiles(src, "."), mentions) {
			settings = append(settings, snapshot.Setting{From: snapshot.FromEnv, Name: name, Text: value})
		}
	}
	return settings
}

// Audit implements lang.Auditor.
func (Language) Audit(current *snapshot.Snapshot, proposed lang.Input, editsData bool) lang.Audit {
	return audit.Compare(current, proposed, editsData)
}

// Variables implements lang.Auditor.
func (Language) Variables(src *snapshot.Snapshot) map[string]lang.Variable {
	return audit.Variables(src)
}

// IsPrivate implements lang.Auditor.
func (Language) IsPrivate(path string) bool { return hclfiles.IsPrivate(path) }

// evaluator adds to an evaluation what needs no worker.
type evaluator struct{ lang.ClosableEvaluator }

// Load implements lang.Evaluator.
func (e evaluator) Load(ctx context.Context, input lang.Input) (*lang.Graph, error) {
	if err := checkPins(input); err != nil {
		return nil, err
	}
	graph, err := e.ClosableEvaluator.Load(ctx, input)
	if err != nil {
		return nil, markLate(err, len(input.Given) > 0)
	}
	if graph.FindOutsideInput == nil {
		graph.FindOutsideInput = findGuard
	}
	return graph, nil
}

// findGuard looks only for guards. Audit names the variables and files, before anything is evaluated.
func findGuard(before, after *lang.Graph) string {
	for _, pair := range [][2]*lang.Graph{{after, before}, {before, after}} {
		if shape, found := audit.Guard(pair[0], pair[1].Input.Source); found {
			return shape.Doubt()
		}
	}
	return ""
}

// Eval implements lang.Evaluator.
func (e evaluator) Eval(
	ctx context.Context, graph *lang.Graph, nodes []addr.Addr, valueOf func(addr.Addr) cty.Value,
) ([]lang.Config, error) {
	configs, err := e.ClosableEvaluator.Eval(ctx, graph, nodes, valueOf)
	return configs, markLate(err, true)
}

func markLate(err error, late bool) error {
	if needs, ok := errors.AsType[*lang.NeedsFiles](err); ok {
		return &lang.NeedsFiles{Lookups: needs.Lookups, Late: late}
	}
	return err
}
