package audit

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/lang/hcl/outline"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Compare audits proposed source against the root's. editsData says that a file of data is proposed too.
func Compare(current *snapshot.Snapshot, proposed lang.Input, editsData bool) lang.Audit {
	before, after := newIndex(current), newIndex(proposed.Source)
	changed := changedBetween(before, after)
	proposed.Tags = nil // A caller knows its own.
	outside := slices.Concat(before.outside(changed, after, true), after.outside(changed, before, true))
	reaching := changed
	if editsData {
		outside = append(outside, after.outsideOfData()...)
		reaching = slices.Concat(changed, after.readingFiles())
	}
	return lang.Audit{
		Unreadable:  ordered(after.unreadable(changed)),
		Backends:    ordered(slices.Concat(before.backends(changed), after.backends(changed))),
		Uninstalled: ordered(newlyUninstalled(before, after)),
		Exposed:     ordered(exposed(before, after, changed, namesSet(hclfiles.Settings(proposed)))),
		Reveals:     ordered(after.reveals(reaching)),
		Outside:     ordered(outside),
	}
}

// Variables describes the root's variables.
func Variables(src *snapshot.Snapshot) map[string]lang.Variable {
	x := newIndex(src)
	var providers []id
	variables := map[string]lang.Variable{}
	for at, all := range x.declared {
		if all[0].kind == "provider" {
			providers = append(providers, at)
		}
		if name, ok := rootVariable(at); ok {
			variables[name] = lang.Variable{Secret: mayBeSecret(all)}
		}
	}
	for _, at := range spread(providers, x.reads, never) {
		if name, ok := rootVariable(at); ok {
			variables[name] = lang.Variable{Secret: variables[name].Secret, Configures: true}
		}
	}
	return variables
}

// Ephemeral names the variables that the root may declare ephemeral.
func Ephemeral(src *snapshot.Snapshot) []string {
	var names []string
	for _, file := range hclfiles.ModuleFiles(src, ".") {
		if !bytes.Contains(file.Data, []byte("ephemeral")) {
			continue
		}
		for _, d := range declarationsOf(file) {
			name, isVariable := strings.CutPrefix(d.name, "var.")
			if said, says := d.secrecy["ephemeral"]; isVariable && says && said != no {
				names = append(names, name)
			}
		}
	}
	return names
}

func rootVariable(at id) (name string, ok bool) {
	name, ok = strings.CutPrefix(at.name, "var.")
	return name, ok && at.dir == "."
}

func changedBetween(before, after *index) []id {
	var changed []id
	for at, now := range after.declared {
		// Among several declarations of a name, the files' names decide which counts.
		same := func(a, b placed) bool { return a.sum == b.sum && (len(now) == 1 || a.file == b.file) }
		if !slices.EqualFunc(before.declared[at], now, same) {
			changed = append(changed, at)
		}
	}
	for at := range before.declared {
		if after.declared[at] == nil {
			changed = append(changed, at)
		}
	}
	return changed
}

func (x *index) unreadable(changed []id) (found []lang.Finding) {
	for _, at := range changed {
		for _, d := range x.declared[at] {
			if d.kind == unreadable {
				found = append(found, d.finding(d.file))
			}
		}
	}
	return found
}

func (x *index) backends(changed []id) (found []lang.Finding) {
	for _, at := range changed {
		if at.dir != "." || (at.name != "terraform.backend" && at.name != "terraform.cloud") {
			continue
		}
		for _, d := range x.declared[at] {
			found = append(found, d.finding(strings.TrimPrefix(at.name, "terraform.")))
		}
	}
	return found
}

// reveals finds the calls that a change can feed another secret. With x = nonsensitive(local.y) in the root,
// an edit of local.y is as good as a new call.
func (x *index) reveals(changed []id) (found []lang.Finding) {
	for _, at := range spread(changed, x.readers, never) {
		for _, d := range x.declared[at] {
			if d.reveals != "" {
				found = append(found, d.finding(d.reveals))
			}
		}
	}
	return found
}

// exposed finds the root's variables through which a proposal would read what the operator has set.
func exposed(before, after *index, changed []id, set map[string]bool) (found []lang.Finding) {
	for _, at := range changed {
		was, now := before.declared[at], after.declared[at]
		name, isVariable := rootVariable(at)
		if !isVariable || now == nil {
			continue
		}
		if (was == nil && set[name]) || (mayBeSecret(was) && !isSecret(now)) {
			found = append(found, now[0].finding(name))
		}
	}
	return found
}

func mayBeSecret(variable []placed) bool {
	return slices.ContainsFunc(variable, func(d placed) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(d.secrecy)), func(t truth) bool { return t != no })
	})
}

// isSecret reports whether a variable is secret whichever of its declarations overrides the others.
func isSecret(variable []placed) bool {
	return slices.ContainsFunc([]string{"sensitive", "ephemeral"}, func(argument string) bool {
		var said []truth
		for _, d := range variable {
			if t, ok := d.secrecy[argument]; ok {
				said = append(said, t)
			}
		}
		return slices.Equal(slices.Compact(said), []truth{yes})
	})
}

func namesSet(settings []snapshot.Setting) map[string]bool {
	set := map[string]bool{}
	for _, setting := range settings {
		if setting.From != snapshot.FromFile {
			set[setting.Name] = true
			continue
		}
		for _, name := range outline.Names([]byte(setting.Text)) {
			set[name] = true
		}
	}
	return set
}

// missingModule is a call that init would have to install.
type missingModule struct{ key, source, versions string }

func newlyUninstalled(before, after *index) (found []lang.Finding) {
	already := before.uninstalled()
	for missing, finding := range after.uninstalled() {
		if _, old := already[missing]; !old {
			found = append(found, finding)
		}
	}
	return found
}

// uninstalled walks the calls from the root. Its bound ends a cycle, which the evaluator refuses.
func (x *index) uninstalled() map[missingModule]lang.Finding {
	const mostCalls, deepest = 100_000, 50
	type visit struct {
		dir, prefix string
		depth       int
	}
	found := map[missingModule]lang.Finding{}
	visits := []visit{{dir: "."}}
	for i := 0; i < len(visits) && len(visits) < mostCalls && visits[i].depth < deepest; i++ {
		at := visits[i]
		for _, d := range x.calls[at.dir] {
			key := at.prefix + d.call.name
			installed, err := x.manifest.Find(key, d.call.source, d.call.versions)
			switch {
			case d.call.computed:
			case hclfiles.IsLocal(d.call.source):
				visits = append(visits, visit{hclfiles.LocalDir(at.dir, d.call.source), key + ".", at.depth + 1})
			case err == nil:
				visits = append(visits, visit{installed.Dir, key + ".", at.depth + 1})
			default:
				found[missingModule{key, d.call.source, d.call.versions}] = d.finding(d.name)
			}
		}
	}
	return found
}

func ordered(findings []lang.Finding) []lang.Finding {
	slices.SortFunc(findings, func(a, b lang.Finding) int {
		return cmp.Or(
			cmp.Compare(a.Pos.File, b.Pos.File), cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(findings)
}
