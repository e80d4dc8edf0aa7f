package source

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
)

// Formatter lays source files out in their language's standard way.
type Formatter interface {
	// Format returns the text of the file at a root-relative path, or an invalid_spec error if it does not parse.
	Format(path string, text []byte) ([]byte, error)
}

// Format rewrites the root's own files that the formatter would change, and returns their paths.
// With check it only returns them. If one does not parse, it writes none.
func (r *Reader) Format(formatter Formatter, check bool) ([]string, error) {
	src, err := r.Read()
	if err != nil {
		return nil, err
	}
	var changed []string
	texts := map[string][]byte{}
	for _, file := range OwnFiles(r.layout, src) {
		formatted, err := formatter.Format(file.Path, file.Data)
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(formatted, file.Data) {
			changed = append(changed, file.Path)
			texts[file.Path] = formatted
		}
	}
	if check {
		return changed, nil
	}
	for _, name := range changed {
		if err := rewrite(filepath.Join(r.root, name), texts[name]); err != nil {
			return nil, fault.New(fault.InvalidSpec, "Make the file writable.", "rewriting %s: %w", name, err)
		}
	}
	return changed, nil
}

// rewrite keeps a link a link, and a file's line endings as they are.
func rewrite(path string, text []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if bytes.Contains(old, []byte("\r\n")) && !bytes.Contains(text, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return atomicfile.Update(path, text)
}
