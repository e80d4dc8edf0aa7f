package audit

import (
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// id names a declaration in the module at a directory.
type id struct{ dir, name string }

// Two names in each directory stand for the module as a whole. All that it declares reads the first,
// which reads the module blocks that call it. The second reads all of its outputs.
const (
	itsCalls   = "#calls"
	itsOutputs = "#outputs"
)

// placed is a declaration in its file.
type placed struct {
	*declaration
	file string
}

func (p placed) finding(name string) lang.Finding {
	return lang.Finding{Name: name, Pos: fault.Position{File: p.file, Line: p.line, Column: 1}}
}

// index is the declarations of one snapshot, and which may read which.
type index struct {
	manifest hclfiles.Manifest
	// declared has several declarations for a name that an override file has too, or for a provider with aliases.
	declared map[id][]placed
	// calls holds the module blocks of each directory, and dirs every directory.
	calls map[string][]placed
	dirs  []string

	reads, readers map[id][]id
}

func newIndex(src *snapshot.Snapshot) *index {
	manifest, _ := src.File(hclfiles.ManifestPath)
	x := &index{
		manifest: hclfiles.ParseManifest(manifest.Data),
		declared: map[id][]placed{}, calls: map[string][]placed{}, reads: map[id][]id{}, readers: map[id][]id{},
	}
	for _, file := range src.Files {
		if hclfiles.IsSource(file.Path) {
			x.dirs = append(x.dirs, path.Dir(file.Path))
		}
	}
	x.dirs = slices.Compact(slices.Sorted(slices.Values(x.dirs)))
	for _, dir := range x.dirs {
		for _, file := range hclfiles.ModuleFiles(src, dir) {
			x.add(dir, file)
		}
	}
	for at, all := range x.declared {
		for _, d := range all {
			x.link(at, d)
		}
	}
	return x
}

func (x *index) add(dir string, file snapshot.File) {
	declarations := declarationsOf(file)
	for i := range declarations {
		d := placed{&declarations[i], file.Path}
		x.declared[id{dir, d.name}] = append(x.declared[id{dir, d.name}], d)
		if d.call != nil {
			x.calls[dir] = append(x.calls[dir], d)
		}
	}
}

func (x *index) edge(reader, read id) {
	x.reads[reader] = append(x.reads[reader], read)
	x.readers[read] = append(x.readers[read], reader)
}

func (x *index) link(at id, d placed) {
	if at.dir != "." {
		x.edge(at, id{at.dir, itsCalls})
	}
	if d.kind == "output" {
		x.edge(id{at.dir, itsOutputs}, at)
	}
	if d.kind == "module" {
		block, argument, isArgument := strings.Cut(d.name, ":")
		for _, dir := range x.calledDirs(id{at.dir, block}) {
			if isArgument {
				x.edge(id{dir, "var." + argument}, at)
			} else {
				x.edge(id{dir, itsCalls}, at)
			}
		}
	}
	for _, name := range d.mentions {
		for _, read := range x.resolve(at.dir, name) {
			x.edge(at, read)
		}
	}
}

// resolve returns what a name that is mentioned in a directory may stand for.
func (x *index) resolve(dir string, name []string) []id {
	short := id{dir, name[0] + "." + name[1]}
	switch name[0] {
	case "data", "ephemeral":
		return []id{{dir, strings.Join(name, ".")}}
	case "resource":
		return []id{{dir, strings.Join(name[1:], ".")}}
	case "module":
		output := itsOutputs
		if len(name) == 3 {
			output = "output." + name[2]
		}
		var outputs []id
		for _, called := range x.calledDirs(short) {
			outputs = append(outputs, id{called, output})
		}
		return outputs
	}
	return []id{short}
}

// calledDirs returns the directories that a module block may lead to. For a computed source that is any.
func (x *index) calledDirs(block id) []string {
	var dirs []string
	for _, d := range x.declared[block] {
		switch {
		case d.call == nil:
		case d.call.computed:
			return x.dirs
		case hclfiles.IsLocal(d.call.source):
			dirs = append(dirs, hclfiles.LocalDir(block.dir, d.call.source))
		default:
			for _, installed := range x.manifest.Modules {
				if strings.HasSuffix("."+installed.Key, "."+d.call.name) {
					dirs = append(dirs, hclfiles.LocalDir(".", installed.Dir))
				}
			}
		}
	}
	return dirs
}

// isNode reports whether a declaration has a value of its own, which a plan shows.
func (x *index) isNode(at id) bool {
	return slices.ContainsFunc(x.declared[at], func(d placed) bool {
		return d.kind == "resource" || d.kind == "data" || d.kind == "ephemeral"
	})
}

// spread returns the ids, and all that the edges lead to from them. It goes on from none for which stops is true.
func spread(from []id, edges map[id][]id, stops func(id) bool) []id {
	all := slices.Clone(from)
	seen := map[id]bool{}
	for _, at := range from {
		seen[at] = true
	}
	for i := 0; i < len(all); i++ {
		if i >= len(from) && stops(all[i]) {
			continue
		}
		for _, next := range edges[all[i]] {
			if !seen[next] {
				seen[next] = true
				all = append(all, next)
			}
		}
	}
	return all
}

func never(id) bool { return false }
