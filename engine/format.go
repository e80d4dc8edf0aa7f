package engine

import "context"

// Format rewrites the root's source files in the standard layout, and returns the paths of those that changed.
// With check it only returns them. If one does not parse, it writes none. Only a direct caller may use it.
func (e *Engine) Format(_ context.Context, caller Caller, check bool) ([]string, error) {
	if err := requireDirect(caller, "fmt"); err != nil {
		return nil, err
	}
	return e.reader.Format(e.language, check)
}
