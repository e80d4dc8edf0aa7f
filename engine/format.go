package engine

import "context"

// Format rewrites the root's .cue files in CUE's standard layout, and returns the paths of those that
// changed. With check it only returns them. If one does not parse, it writes none. Only a direct caller may use it.
func (e *Engine) Format(ctx context.Context, caller Caller, check bool) ([]string, error) {
	return nil, errPending
}
