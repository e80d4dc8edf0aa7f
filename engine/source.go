package engine

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
)

// SourceFile is one source file of the root, or a file of data that it embeds or reads.
type SourceFile struct {
	Path string `json:"path"`
	Hash string `json:"hash"`
	Size int    `json:"size"`
	Text string `json:"-"`
}

// Source lists the root's source files, and the files of data that a proposal may edit, or only the one at path.
// That one becomes the base of the next whole text that the caller's connection proposes for it.
func (e *Engine) Source(ctx context.Context, caller Caller, path string) ([]SourceFile, error) {
	ctx = caller.evaluating(ctx, Inputs{})
	var found []snapshot.File
	err := e.call(ctx, caller, "source", SourceQuery{Path: path}, func(c *state.Call) (err error) {
		found, err = e.sourceFiles(ctx, c.Store, path)
		return err
	})
	if err != nil {
		return nil, err
	}
	files := make([]SourceFile, len(found))
	for i, file := range found {
		text := string(file.Data)
		files[i] = SourceFile{Path: file.Path, Hash: file.Hash, Size: len(text), Text: text}
		if path == "" {
			e.versions.Keep(file.Hash, text)
		} else {
			e.versions.NoteRead(caller.copyOf(file.Path), file.Hash, text)
		}
	}
	return files, nil
}

func (e *Engine) sourceFiles(ctx context.Context, store *state.Store, path string) ([]snapshot.File, error) {
	src, err := e.root.Read()
	if err != nil {
		return nil, err
	}
	var data []snapshot.File
	if !e.root.IsSource(path) {
		if data, err = e.dataFiles(ctx, store); err != nil {
			return nil, err
		}
	}
	var files []snapshot.File
	for _, file := range append(source.OwnFiles(e.root.Language, src), data...) {
		if path == "" || file.Path == plainPath(path) {
			files = append(files, file)
		}
	}
	if path != "" && len(files) == 0 {
		return nil, source.NoSuchFile(e.root.Language, src, path)
	}
	return files, nil
}

// dataFiles returns none for a root that cannot be read.
func (e *Engine) dataFiles(ctx context.Context, store *state.Store) ([]snapshot.File, error) {
	input, err := e.rootInput()
	if err != nil {
		return nil, nil //nolint:nilerr // A proposal may be what mends it, and says so if it does not.
	}
	return e.gate.DataFiles(ctx, store, input)
}

// Format rewrites the root's source files in the standard layout, and returns the paths of those that changed.
// With check it only returns them. If one does not parse, it writes none. Only a direct caller may use it.
func (e *Engine) Format(_ context.Context, caller Caller, check bool) ([]string, error) {
	if err := caller.atGate().RequireOperator("fmt"); err != nil {
		return nil, err
	}
	return e.root.Format(e.root.Language, check)
}

// SourceQuery asks for the declarations of Addr, or else for the lines that hold Search in any case.
// Path, if set, keeps to one file.
type SourceQuery struct {
	Path   string `json:"path,omitempty"`
	Addr   string `json:"addr,omitempty"`
	Search string `json:"-"`
}

// SourceMatch is a stretch of a file, exactly as the file has it.
type SourceMatch = source.Match

// SearchSource returns parts of the files that Source lists.
func (e *Engine) SearchSource(ctx context.Context, caller Caller, query SourceQuery) (found []SourceMatch, err error) {
	ctx = caller.evaluating(ctx, Inputs{})
	err = e.call(ctx, caller, "source", query, func(c *state.Call) error {
		if (query.Addr == "") == (query.Search == "") {
			return fault.New(fault.InvalidArgument, "Make two calls.", "source takes either addr or search")
		}
		files, err := e.sourceFiles(ctx, c.Store, query.Path)
		if err != nil {
			return err
		}
		if query.Search != "" {
			found = source.Search(files, query.Search)
			return nil
		}
		found, err = e.declarationsOf(ctx, query.Addr, files)
		return err
	})
	return found, err
}

// declarationsOf finds an address by the syntax, and by the nodes beneath it if the root evaluates.
func (e *Engine) declarationsOf(ctx context.Context, text string, files []snapshot.File) ([]SourceMatch, error) {
	quoter, canQuote := e.root.Language.(lang.Quoter)
	if !canQuote {
		return []SourceMatch{}, nil
	}
	input, err := e.rootInput()
	if err != nil {
		return nil, err
	}
	root, err := e.parseRoot("addr", text)
	if err != nil {
		root = "" // It may still name a declaration that is no node, as _sizes does.
		for label := range strings.SplitSeq(text, ".") {
			root = root.Field(label)
		}
	}
	found := []SourceMatch{}
	for _, d := range e.excerpts.Declarations(quoter, input.Source, root, e.nodesUnder(ctx, input, root)) {
		if slices.ContainsFunc(files, func(file snapshot.File) bool { return file.Path == d.Path }) {
			found = append(found, SourceMatch{Path: d.Path, Line: d.Line, Text: d.Text})
		}
	}
	if len(found) == 0 {
		return nil, fault.New(fault.NotFound, "Call source with search for a part of the name, or state with brief.",
			"addr: the root's own files do not declare %s", text)
	}
	return found, nil
}

func (e *Engine) nodesUnder(ctx context.Context, input lang.Input, root addr.Addr) (nodes []*lang.Node) {
	graph, err := e.gate.LoadRoot(ctx, input)
	if err != nil {
		return nil
	}
	for _, node := range graph.Nodes.Under(root) {
		nodes = append(nodes, node)
	}
	return nodes
}

// SourceWatch tells whether what a call is made from has been edited since it began. It is safe for concurrent use.
type SourceWatch struct {
	engine *Engine
	began  sourceVersion
	// evaluated is the call's latest input, which holds the files that its functions have read so far.
	evaluated atomic.Pointer[evaluatedSource]
}

// sourceVersion has an empty member for whatever cannot be read.
type sourceVersion struct {
	files, providers string
	variables        []snapshot.Setting
}

type evaluatedSource struct {
	source *snapshot.Snapshot
	edits  []snapshot.Edit
}

// WatchSource notes how the root is now. Give the watch to one call, as [Caller.Source].
func (e *Engine) WatchSource() *SourceWatch {
	version, _ := e.sourceVersion()
	return &SourceWatch{engine: e, began: version}
}

func (e *Engine) sourceVersion() (version sourceVersion, src *snapshot.Snapshot) {
	src, err := e.root.Read()
	if err == nil {
		version.files = src.Digest
	}
	if catalog, err := e.catalogs.Catalog(); err == nil {
		version.providers = catalog.Digest
	}
	version.variables, _ = e.optionSettings() // The call itself reports a file that cannot be read.
	return version, src
}

// Changed reports whether the source, a variable file, a provider's pin or a file that a function read is different.
func (w *SourceWatch) Changed() bool {
	version, src := w.engine.sourceVersion()
	if !reflect.DeepEqual(version, w.began) {
		return true
	}
	evaluated := w.evaluated.Load()
	if evaluated == nil || src == nil {
		return false
	}
	now, err := w.engine.root.Extend(src, evaluated.edits, evaluated.source.Lookups())
	return err != nil || !reflect.DeepEqual(now.Answers(), evaluated.source.Answers())
}

// note does nothing on a nil watch.
func (w *SourceWatch) note(src *snapshot.Snapshot, edits []snapshot.Edit) {
	if w != nil {
		w.evaluated.Store(&evaluatedSource{src, edits})
	}
}
