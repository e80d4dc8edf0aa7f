package engine

import (
	"context"
)

// SourceFile is one .cue file of the root.
type SourceFile struct {
	Path string `json:"path"`
	Hash string `json:"hash"`
	Size int    `json:"size"`
	Text string `json:"-"`
}

// Source lists the root's .cue files, or only the one at path.
func (e *Engine) Source(ctx context.Context, caller Caller, path string) ([]SourceFile, error) {
	return nil, errPending
}
