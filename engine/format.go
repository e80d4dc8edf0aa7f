package engine

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"

	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/parser"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/provider/install"
)

// Format rewrites the root's .cue files in CUE's standard layout, and returns the paths of those that
// changed. With check it only returns them. If one does not parse, it writes none. Only a direct caller may use it.
func (e *Engine) Format(_ context.Context, caller Caller, check bool) ([]string, error) {
	if err := requireDirect(caller, "fmt"); err != nil {
		return nil, err
	}
	snapshot, err := e.reader.Read()
	if err != nil {
		return nil, err
	}
	var changed []string
	texts := map[string][]byte{}
	for _, file := range snapshot.Files {
		name := snapshot.Rel(file.Path)
		if !strings.HasSuffix(name, ".cue") || !filepath.IsLocal(name) || strings.HasPrefix(file.Path, "cue.mod/") {
			continue
		}
		formatted, err := formatSource(name, file.Data)
		if err != nil {
			return nil, syntaxError(name, err)
		}
		if !bytes.Equal(formatted, file.Data) {
			changed, texts[name] = append(changed, name), formatted
		}
	}
	if check {
		return changed, nil
	}
	for _, name := range changed {
		if err := rewrite(filepath.Join(e.Root(), name), texts[name]); err != nil {
			return nil, fault.New(fault.InvalidSpec, "Make the file writable.", "rewriting %s: %v", name, err)
		}
	}
	return changed, nil
}

// formatSource parses first, because the formatter's own errors have no position.
func formatSource(name string, text []byte) ([]byte, error) {
	if _, err := parser.ParseFile(name, text); err != nil {
		return nil, err
	}
	return format.Source(text)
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
	if bytes.Contains(old, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return install.WriteFile(path, text)
}

func syntaxError(name string, err error) error {
	problem := Diagnostic{Message: cueerrors.Errors(err)[0].Error(), File: name}
	if positions := cueerrors.Positions(err); len(positions) > 0 {
		problem.Line, problem.Column = positions[0].Line(), positions[0].Column()
	}
	return fault.New(fault.InvalidSpec, "Mend the syntax; no file was changed.", "%s:%d:%d: %s", name, problem.Line, problem.Column, problem.Message).
		With(fault.Details{Diagnostics: []Diagnostic{problem}})
}
