package gate

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/gate/limits"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// DataFiles returns the files of data that a caller may read and edit, with their paths from the root.
//
// They are those that the root embeds or reads with no help from the caller, that lie where a proposal may write,
// and that show no sign of a secret. The input is the root as it is. The store is nil where there is no state.
func (g *Gate) DataFiles(ctx context.Context, store *state.Store, input lang.Input) ([]snapshot.File, error) {
	files := slices.DeleteFunc(g.usedData(ctx, input), func(file snapshot.File) bool {
		looksSecret := lang.MayHoldSecret(file.Path, file.Data) || lang.SpellsSecret(string(file.Data))
		return !g.Root.MayPropose(file.Path) || looksSecret || limits.HoldsState(file.Data)
	})
	if len(files) == 0 || store == nil {
		return files, nil
	}
	records, err := store.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	recorded := eval.RecordedSecrets(records)
	return slices.DeleteFunc(files, func(file snapshot.File) bool {
		return recorded.FoundIn(string(file.Data))
	}), nil
}

// readingCall matches a call of file, filebase64 or templatefile. A root with none need not be evaluated for its data.
var readingCall = regexp.MustCompile(`file(base64)?\s*\(`)

// usedData returns the files of data that the root embeds or reads. One that does not evaluate reads none.
func (g *Gate) usedData(ctx context.Context, input lang.Input) (files []snapshot.File) {
	src := input.Source
	if g.Auditor == nil {
		for _, file := range src.Files {
			if !g.Root.IsSource(file.Path) {
				file.Path = src.Rel(file.Path)
				files = append(files, file)
			}
		}
		return files
	}
	callsFileFunction := func(file snapshot.File) bool { return readingCall.Match(file.Data) }
	if !slices.ContainsFunc(src.Files, callsFileFunction) {
		return nil
	}
	graph, err := g.LoadRoot(ctx, input)
	if err != nil {
		return nil
	}
	src = graph.Input.Source
	for lookup, data := range src.Contents(src.Lookups()) {
		files = append(files, snapshot.File{Path: lookup.Path, Hash: snapshot.Hash(data), Data: data})
	}
	return files
}

// NamesData reports whether any draft is of a file that is not source.
func (g *Gate) NamesData(drafts []snapshot.Draft) bool {
	return slices.ContainsFunc(drafts, func(d snapshot.Draft) bool { return !g.Root.IsSource(d.Path) })
}

// Confine keeps drafts from replacing any file of data but those that DataFiles gave.
func (g *Gate) Confine(drafts []snapshot.Draft, data []snapshot.File) {
	for i, draft := range drafts {
		name := path.Clean(strings.TrimPrefix(draft.Path, "./"))
		isListed := slices.ContainsFunc(data, func(file snapshot.File) bool { return file.Path == name })
		drafts[i].OnlyNew = !g.Root.IsSource(name) && !isListed
	}
}
