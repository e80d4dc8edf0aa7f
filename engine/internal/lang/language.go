package lang

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/worker"
)

// Language is a front end: all that the engine asks of the language that a root is written in.
type Language interface {
	source.Layout
	source.Formatter
	Inspector
	Generator
	Syntax

	// NewEvaluator returns an evaluator for one root. It starts no process until it is used.
	NewEvaluator(limits Limits) ClosableEvaluator
	// ServeWorker returns at once, unless this process was started as the worker of one of its evaluators.
	ServeWorker()
	// SystemVariables returns the present values for Input.System.
	SystemVariables() map[string]string
}

// Limits bounds an evaluation.
type Limits struct {
	worker.Limits
	// MaxNodes is the most resources that a root may declare; 0 is the default.
	MaxNodes int
}

// Nodes returns MaxNodes, or its default.
func (l Limits) Nodes() int {
	if l.MaxNodes <= 0 {
		return 200_000
	}
	return l.MaxNodes
}

// ClosableEvaluator is an Evaluator as its owner holds it.
type ClosableEvaluator interface {
	Evaluator
	// Close ends its worker.
	Close() error
}

// Inspector answers questions about source without evaluating it, so it works before init and on broken files.
type Inspector interface {
	// StatePath returns where the root's settings put the state, or "".
	StatePath(src *snapshot.Snapshot) string
	// Requirements lists the providers that the source uses, sorted by Source.
	Requirements(src *snapshot.Snapshot) []Requirement
	// CheckNotEmpty refuses a root without a source file. It is most likely the wrong directory, and as a
	// specification it would ask for everything to be destroyed. The error calls the directory root by the name shown.
	CheckNotEmpty(src *snapshot.Snapshot, root, shown string) error
	// ExplainProposal corrects the advice in an error from loading proposed files, where it holds only for files
	// on disk: init does not install a provider that only a proposal uses. current is nil if the root cannot be read.
	ExplainProposal(err error, proposed Input, current *snapshot.Snapshot) error
}

// Requirement is what a specification asks of init for one provider.
type Requirement struct {
	Source string
	// Versions are constraints, all of which must hold.
	Versions []string
	// Path names a program to use in place of a release. A relative one starts at the root.
	Path string
	// Pinned is the release that another tool's lock file has chosen, if any.
	Pinned *ForeignPin
}

// ForeignPin is an entry of a lock file that plangate follows and never writes.
type ForeignPin struct {
	// File names the lock file, and Host the registry whose packages the hashes are of.
	File, Host string
	Version    string
	Hashes     []string
}

// Generator makes the files that init puts into a module.
type Generator interface {
	// WriteExample writes a first specification into a root that has none, and returns its file's name.
	WriteExample(root string) (string, error)
	// CreateModule makes dir a module, and returns the path of the file that it wrote for that, or "".
	CreateModule(dir string) (string, error)
	// DownloadModules fetches the libraries that a module depends on. Nothing else in a language uses the network.
	DownloadModules(ctx context.Context, request DownloadRequest) (Downloads, error)
	// GeneratedDir returns where in a module generated and downloaded files go.
	GeneratedDir(moduleDir string) string
	// SupportFiles returns the files that every module needs, by their paths within GeneratedDir.
	SupportFiles() map[string][]byte
	// ProviderFile returns the file that declares a provider's types, and its name in the provider's directory.
	// The name is empty in a language that needs no such file.
	ProviderFile(provider string, types *schema.Provider) (name string, text []byte)
}

// Syntax spells the parts of a provider's documentation that a reader copies into a specification.
type Syntax interface {
	// ParseAddress reads an address as the language's users write it.
	ParseAddress(text string) (addr.Addr, error)
	// Declaration returns the name that a provider is imported by, and the text that declares it in a root.
	Declaration(provider string) (importPath, text string)
	// Skeleton returns a declaration of one type, with its attributes' types in place of values.
	// The kind is a schema.Kind, or "function".
	Skeleton(provider string, types *schema.Provider, kind, typ string, requiredOnly bool) string
	// TypeName spells the type of an attribute.
	TypeName(t cty.Type) string
	// NestedName spells the type of a nested block or attribute, without its content.
	NestedName(nesting schema.Nesting, atMostOne bool) string
}
