package limits

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/realpath"
	"github.com/plangate/plangate/policy"
)

// Limits says what a tool caller may not make planning do, since no human has seen it yet.
type Limits struct {
	Permit    policy.Permit
	Catalog   *install.Catalog
	Evaluator lang.Evaluator
	Root      string
	// Private lists paths that may never be read, wherever they are: the state and recordings.
	Private []string
	// Auditor is nil for a language whose text needs no audit, such as CUE.
	Auditor lang.Auditor
}

// reachingProviders run a command, or fetch a file or URL, in each of their data sources and ephemerals.
var reachingProviders = []string{
	"external", "http", "http-full", "httpclient", "curl", "terracurl", "shell", "archive", "dotenv", "sops",
	"environment",
}

// reachingTypes do the same in providers that are otherwise harmless.
var reachingTypes = []string{
	"local_command", "terraform_remote_state", "template_dir", "template_file", "kubectl_path_documents",
	"kubectl_filename_list", "helm_template", "kustomization_build",
}

// pathOf returns the attribute through which a node names a file to read.
func pathOf(node *lang.Node) string {
	switch {
	case node.Kind == lang.RemoteOutputs:
		return "path"
	case node.Kind == lang.Data && (node.Type == "local_file" || node.Type == "local_sensitive_file"):
		return "filename"
	case node.Kind == lang.Call && node.Type == "direxists":
		return "args"
	default:
		return ""
	}
}

func permitNext(permit string) string {
	return "Leave it out, or ask an operator to add `permit: " + permit + "` to a policy (plangate policy set FILE)."
}

func forbidden(node *lang.Node, permit, format string, args ...any) error {
	return fault.New(fault.Forbidden, permitNext(permit),
		"%s (%s:%d) %s", node.Addr, node.Pos.File, node.Pos.Line, fmt.Sprintf(format, args...)).
		With(fault.Details{Addr: string(node.Addr)})
}

// Vet refuses, before any provider starts, whatever is forbidden among the covered nodes and can be told already.
func (l *Limits) Vet(ctx context.Context, graph *lang.Graph, covers func(addr.Addr) bool) error {
	var literal []addr.Addr
	for _, kind := range []lang.Kind{lang.Provider, lang.Data, lang.Ephemeral, lang.RemoteOutputs} {
		for node := range graph.OfKind(kind) {
			if !covers(node.Addr) {
				continue
			}
			if err := l.checkType(node); err != nil {
				return err
			}
			if kind != lang.Provider && len(node.Reads) == 0 {
				literal = append(literal, node.Addr)
			}
		}
	}
	if len(literal) == 0 {
		return nil
	}
	configs, err := l.Evaluator.Eval(ctx, graph, literal, allUnknown)
	if err != nil {
		return err
	}
	for i, config := range configs {
		if len(config.Diagnostics) > 0 {
			continue
		}
		node, _ := graph.Nodes.Get(literal[i])
		if err := l.Guard(node, config.Value); err != nil {
			return err
		}
	}
	return nil
}

// Guard refuses a node that is about to be resolved with a forbidden configuration.
func (l *Limits) Guard(node *lang.Node, config cty.Value) error {
	if err := l.checkType(node); err != nil {
		return err
	}
	if node.Type == "tls_certificate" && slices.Contains(l.Permit.Types, node.Type) {
		return nil
	}
	config = values.Plain(config)
	if node.Kind == lang.Data && node.Type == "tls_certificate" && !config.GetAttr("url").IsNull() {
		return forbidden(node, `types: ["tls_certificate"]`, "would fetch a URL while planning")
	}
	attribute := pathOf(node)
	if attribute == "" || !config.Type().HasAttribute(attribute) {
		return nil
	}
	named := config.GetAttr(attribute)
	if node.Kind == lang.Call && named.IsKnown() && named.LengthInt() > 0 {
		named = named.AsValueSlice()[0]
	}
	if !named.IsKnown() || named.IsNull() || named.Type() != cty.String {
		return nil
	}
	return l.checkPath(node, named.AsString())
}

// CheckProvider refuses a provider that the lock file takes from a local path.
func (l *Limits) CheckProvider(name string) error {
	if installed, ok := l.Catalog.Get(name); ok && installed.Path != "" && !l.Permit.ProviderPaths {
		return fault.New(fault.Forbidden, "Ask an operator to add `permit: provider_paths: true` to a policy.",
			"the provider %s is a local program named by $path, which a tool call may not run", name)
	}
	return nil
}

func (l *Limits) checkType(node *lang.Node) error {
	switch {
	case node.Kind == lang.Provider && node.Path != "" && !l.Permit.ProviderPaths:
		return forbidden(node, "provider_paths: true",
			"names a local program with $path, which a tool call may not run")
	case node.Kind == lang.Provider:
		return l.CheckProvider(node.Source)
	case node.Kind != lang.Data && node.Kind != lang.Ephemeral, slices.Contains(l.Permit.Types, node.Type):
		return nil
	case slices.Contains(reachingTypes, node.Type) || slices.Contains(reachingProviders, path.Base(node.Source)):
		return forbidden(node, fmt.Sprintf("types: [%q]", node.Type),
			"is of the type %s, which can run a command, or reach any file or URL, while planning", node.Type)
	default:
		return nil
	}
}

func (l *Limits) checkPath(node *lang.Node, named string) error {
	inside := false
	if !state.IsURL(named) {
		written := named
		named = realpath.Of(realpath.Under(l.Root, named))
		if l.isPrivateByName(written) || l.isPrivateByName(named) {
			return fault.New(fault.Forbidden, privateNext,
				"%s (%s:%d) would read a state, variable or lock file", node.Addr, node.Pos.File, node.Pos.Line).
				With(fault.Details{Addr: string(node.Addr)})
		}
		if l.isPrivate(node, named) {
			return fault.New(fault.Forbidden, "Refer to the resource itself, or to an output.",
				"%s (%s:%d) would read inside the state", node.Addr, node.Pos.File, node.Pos.Line).
				With(fault.Details{Addr: string(node.Addr)})
		}
		inside = realpath.Within(realpath.Of(l.Root), named)
	}
	if !inside && !l.Permit.OutsideRoot {
		return forbidden(node, "outside_root: true", "would read outside the root while planning")
	}
	return nil
}

// isPrivate reports whether a real path lies in a state or a recording.
// Only RemoteOutputs may name another root's state.
func (l *Limits) isPrivate(node *lang.Node, path string) bool {
	return (node.Kind != lang.RemoteOutputs && hasPart(path, state.DefaultDir)) || l.isListedPrivate(path)
}

// isPrivateFile is isPrivate for a function, which may not read a repository's credentials either.
func (l *Limits) isPrivateFile(path string) bool {
	return hasPart(path, state.DefaultDir) || hasPart(path, ".git") ||
		l.isListedPrivate(path) || l.isPrivateByName(path)
}

func (l *Limits) isListedPrivate(path string) bool {
	return slices.ContainsFunc(l.Private, func(dir string) bool { return realpath.Within(realpath.Of(dir), path) })
}

func (l *Limits) isPrivateByName(path string) bool {
	return l.Auditor != nil && l.Auditor.IsPrivate(filepath.ToSlash(path))
}

func hasPart(path, name string) bool {
	return slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(path)), "/"), name)
}

func allUnknown(addr.Addr) cty.Value { return cty.DynamicVal }
