package source

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// walk gathers the files of one snapshot. Its paths are relative to the module, with slashes.
type walk struct {
	// module and exclude are absolute, with links resolved.
	module  string
	exclude []string
	dir     string
	// overlay holds the proposed files, and nil for those to remove.
	overlay map[string]*entry

	cache, met map[string]*entry
	modulePath string
	files      map[string]snapshot.File
	visited    map[packageKey]bool
	// dirs remembers where each directory really is.
	dirs map[string]string
}

type packageKey struct{ dir, name string }

func (w *walk) collect() ([]snapshot.File, error) {
	if info, err := os.Stat(w.onDisk(w.dir)); err != nil || !info.IsDir() {
		return nil, fault.New(fault.InvalidSpec, "Name the directory that holds the specification with -C.",
			"the root %s is not a directory that can be read", w.onDisk(w.dir))
	}
	module, err := w.load(ModuleFile)
	if err != nil {
		return nil, err
	}
	if module != nil {
		w.modulePath = module.modulePath
		if err := w.add(module); err != nil {
			return nil, err
		}
	}
	if err := w.addPackage(w.dir, ""); err != nil {
		return nil, err
	}
	return slices.Collect(maps.Values(w.files)), nil
}

// addPackage adds the files in dir that belong to the named package, or all of them for "".
// As in CUE, the directories above contribute their files of the same package.
func (w *walk) addPackage(dir, name string) error {
	if w.visited[packageKey{dir, name}] {
		return nil
	}
	w.visited[packageKey{dir, name}] = true
	names, err := w.list(dir)
	if err != nil {
		return err
	}
	above := dir != "." && !strings.HasPrefix(dir, "cue.mod/")
	for _, file := range names {
		e, err := w.load(path.Join(dir, file))
		if err != nil {
			return err
		}
		if e == nil || (name != "" && e.pkg != name && e.err == nil) {
			continue
		}
		if err := w.add(e); err != nil {
			return err
		}
		for parent := dir; above && e.pkg != "" && parent != "."; {
			parent = path.Dir(parent)
			if err := w.addPackage(parent, e.pkg); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walk) add(e *entry) error {
	if e.err != nil {
		return e.err
	}
	if _, done := w.files[e.Path]; done {
		return nil
	}
	w.files[e.Path] = e.File
	for _, imported := range e.imports {
		for _, dir := range w.importDirs(imported) {
			if err := w.addPackage(dir, imported.Qualifier); err != nil {
				return err
			}
		}
	}
	for _, embedded := range e.embeddings {
		if err := w.addEmbedded(path.Dir(e.Path), embedded); err != nil {
			return err
		}
	}
	return nil
}

// importDirs returns the directories in which an imported package may have files.
func (w *walk) importDirs(imported ast.ImportPath) []string {
	if !fs.ValidPath(imported.Path) || strings.Contains(imported.Path, `\`) {
		return nil
	}
	if rest, ok := strings.CutPrefix(imported.Path+"/", w.modulePath+"/"); ok && w.modulePath != "" {
		return []string{path.Clean("./" + rest)}
	}
	host, _, _ := strings.Cut(imported.Path, "/")
	if !strings.Contains(host, ".") {
		return nil // The standard library.
	}
	dirs := []string{"cue.mod/pkg/" + imported.Path, "cue.mod/usr/" + imported.Path}
	if host != "pravo.dev" {
		dirs = append(dirs, "cue.mod/gen/"+imported.Path)
	}
	return dirs
}

// addEmbedded leaves out what is missing or misspelt: the evaluator reports that with its position.
func (w *walk) addEmbedded(dir string, embedded embedding) error {
	if !fs.ValidPath(embedded.name) || strings.Contains(embedded.name, `\`) {
		return nil
	}
	names := []string{embedded.name}
	if embedded.glob {
		names, _ = fs.Glob(os.DirFS(w.onDisk(dir)), embedded.name)
		if !strings.Contains("/"+embedded.name, "/.") {
			names = slices.DeleteFunc(names, func(name string) bool { return strings.Contains("/"+name, "/.") })
		}
	}
	for _, name := range names {
		e, err := w.load(path.Join(dir, name))
		if err != nil {
			return err
		}
		if e != nil {
			if err := w.add(e); err != nil {
				return err
			}
		}
	}
	return nil
}

// list returns the names in dir, on disk or proposed, that may be files of a package.
func (w *walk) list(dir string) ([]string, error) {
	listing, err := os.ReadDir(w.onDisk(dir))
	if err != nil && !absent(err) {
		return nil, w.unreadable(dir, err)
	}
	var names []string
	for _, item := range listing {
		if IsPackageFile(item.Name()) {
			names = append(names, item.Name())
		}
	}
	for proposed := range w.overlay {
		if path.Dir(proposed) == dir {
			names = append(names, path.Base(proposed))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// IsPackageFile follows CUE's own rule, and leaves out editors' backup and lock files.
func IsPackageFile(name string) bool {
	return strings.HasSuffix(name, ".cue") && !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "_") &&
		!strings.HasPrefix(name, "~$") && !strings.HasSuffix(name, "_test.cue") && !strings.HasSuffix(name, "_tool.cue")
}
