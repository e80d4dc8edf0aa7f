package engine

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

// SourceQuery asks for the declarations of Addr, or else for the lines that hold Search in any case.
// Path, if set, keeps to one file.
type SourceQuery struct {
	Path   string `json:"path,omitempty"`
	Addr   string `json:"addr,omitempty"`
	Search string `json:"-"`
}

// SourceMatch is a stretch of a file, exactly as the file has it.
type SourceMatch struct {
	Path string `json:"path"`
	// Line is the number of its first line.
	Line int    `json:"line"`
	Text string `json:"text"`
}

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
			found = matchingLines(files, query.Search)
			return nil
		}
		found, err = e.declarationsOf(ctx, query.Addr, files)
		return err
	})
	return found, err
}

// matchingLines gives a long line only around its match.
func matchingLines(files []SourceFile, search string) []SourceMatch {
	const around = 150
	found := []SourceMatch{}
	pattern, err := regexp.Compile(`(?i)` + regexp.QuoteMeta(search))
	if err != nil {
		return found // It is not text, so no file has it.
	}
	for _, file := range files {
		number := 0
		for line := range strings.Lines(file.Text) {
			number++
			line = strings.TrimRight(line, "\r\n")
			if span := pattern.FindStringIndex(line); span != nil {
				line = line[max(0, span[0]-around):min(len(line), span[1]+around)]
				found = append(found, SourceMatch{Path: file.Path, Line: number, Text: strings.ToValidUTF8(line, "")})
			}
		}
	}
	return found
}

// declarationsOf finds an address by the syntax, and by the nodes beneath it if the root evaluates.
func (e *Engine) declarationsOf(ctx context.Context, text string, files []SourceFile) ([]SourceMatch, error) {
	quoter, canQuote := e.root.Language.(lang.Quoter)
	input, err := e.rootInput()
	if err != nil || !canQuote {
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
		if slices.ContainsFunc(files, func(file SourceFile) bool { return file.Path == d.Path }) {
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
