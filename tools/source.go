package tools

import (
	"context"

	"github.com/plangate/plangate/engine"
)

const sourceListing = "source"

var sourceTool = define(Tool{
	Name:  "source",
	Title: "Read the specification",
	Description: "List the root's .cue or .tf files with their hashes, or with `path` read one. " +
		"A long file comes in parts: then the result has `part` in place of `text`, " +
		"and you must join every part before you propose a new text for the file.",
	ReadOnly: true, Idempotent: true,
}, fetchSource, presentSource)

type sourceInput struct {
	Path text `json:"path,omitempty" jsonschema:"The file to read, relative to the root."`
	continuation
}

type sourcePage struct {
	Files []engine.SourceFile `json:"files,omitzero"`
	Path  string              `json:"path,omitempty"`
	Hash  string              `json:"hash,omitempty"`
	Size  int                 `json:"size,omitempty"`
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

func fetchSource(ctx context.Context, c call, in sourceInput) ([]engine.SourceFile, error) {
	if err := c.checkCursor(ctx, in.Cursor, sourceListing, in.Path); err != nil {
		return nil, err
	}
	found, err := c.engine.Source(ctx, c.caller, string(in.Path))
	if err == nil && in.Path != "" && in.Cursor.given() && in.Cursor.key != found[0].Hash {
		return nil, c.refuseCursor(ctx, "belongs to an earlier text of the file")
	}
	return found, err
}

func presentSource(c call, in sourceInput, found []engine.SourceFile) (page sourcePage) {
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
