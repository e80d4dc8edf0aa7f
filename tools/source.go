package tools

import (
	"context"
	"encoding/json"

	"github.com/plangate/plangate/engine"
)

const sourceListing = "source"

var sourceTool = define(Tool{
	Name:  "source",
	Title: "Read the specification",
	Description: "Read the specification. `addr` gives only the declarations of an address, and `search` only " +
		"matching lines: either is all that you need for `edits`. With no argument, list the source files and the " +
		"data files that they use; with only `path`, read one. A long file comes in `part`s in place of `text`.",
	ReadOnly: true, Idempotent: true,
}, fetchSource, presentSource)

type sourceInput struct {
	Path   text `json:"path,omitempty" jsonschema:"The file to read, relative to the root."`
	Addr   text `json:"addr,omitempty" jsonschema:"An address, or the name of another declaration."`
	Search text `json:"search,omitempty" jsonschema:"Text to find, in any case."`
	continuation
}

// scope is what a cursor of the call belongs to.
func (in sourceInput) scope() text {
	if in.Addr == "" && in.Search == "" {
		return in.Path
	}
	return text(checksum(mustEncode([]text{in.Path, in.Addr, in.Search})))
}

// sourceFound is the engine's answer: Files, or else Matches.
type sourceFound struct {
	Files   []engine.SourceFile
	Matches []engine.SourceMatch
}

// MarshalJSON gives the list that was asked for.
func (f sourceFound) MarshalJSON() ([]byte, error) {
	if f.Matches != nil {
		return json.Marshal(f.Matches)
	}
	return json.Marshal(f.Files)
}

type sourcePage struct {
	Files   []engine.SourceFile  `json:"files,omitzero"`
	Matches []engine.SourceMatch `json:"matches,omitzero"`
	Path    string               `json:"path,omitempty"`
	Hash    string               `json:"hash,omitempty"`
	Size    int                  `json:"size,omitempty"`
	// Text is always a whole file, so that a part cannot be mistaken for one and written back.
	Text *string   `json:"text,omitempty"`
	Part *textPart `json:"part,omitempty"`
	paging
}

// textPart is a stretch of a text that is too long for one page.
type textPart struct {
	Offset int    `json:"offset"`
	Last   bool   `json:"last"`
	Text   string `json:"text"`
}

func fetchSource(ctx context.Context, c call, in sourceInput) (found sourceFound, err error) {
	if err := c.checkCursor(ctx, in.Cursor, sourceListing, in.scope()); err != nil {
		return found, err
	}
	if in.Addr != "" || in.Search != "" {
		query := engine.SourceQuery{Path: string(in.Path), Addr: string(in.Addr), Search: string(in.Search)}
		found.Matches, err = c.engine.SearchSource(ctx, c.caller, query)
		return found, err
	}
	found.Files, err = c.engine.Source(ctx, c.caller, string(in.Path))
	if err == nil && in.Path != "" && in.Cursor.given() && in.Cursor.key != found.Files[0].Hash {
		return found, c.refuseCursor(ctx, "belongs to an earlier text of the file")
	}
	return found, err
}

func presentSource(c call, in sourceInput, found sourceFound) (page sourcePage) {
	if found.Matches == nil {
		return presentFiles(c, in, found.Files)
	}
	page.Matches = fill(from(found.Matches, in.Cursor), c.room(page), "matches", &page.paging)
	in.Cursor.scope = string(in.scope())
	page.advance(in.Cursor, sourceListing, len(page.Matches), len(found.Matches))
	return page
}

func presentFiles(c call, in sourceInput, found []engine.SourceFile) (page sourcePage) {
	if in.Path == "" {
		page.Files = fill(from(found, in.Cursor), c.room(page), "files", &page.paging)
		page.advance(in.Cursor, sourceListing, len(page.Files), len(found))
		return page
	}
	file := found[0]
	page.Path = file.Path
	page.Hash = file.Hash
	page.Size = file.Size
	at := cursor{key: file.Hash, scope: string(in.Path), offset: min(in.Cursor.offset, len(file.Text))}
	shown := leading(file.Text[at.offset:], c.room(page))
	if len(shown) == len(file.Text) {
		page.Text = &shown
		return page
	}
	page.advance(at, sourceListing, len(shown), len(file.Text))
	page.Part = &textPart{Offset: at.offset, Last: page.NextCursor == "", Text: shown}
	return page
}
