package bearing

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Version is one version of a root, with the guards that its evaluation found to read nodes.
type Version struct {
	Source *snapshot.Snapshot
	Shapes []lang.Shape
}

var inputAttribute = regexp.MustCompile(`@(tag|if|embed)\b`)

func isSource(file snapshot.File) bool { return strings.HasSuffix(file.Path, ".cue") }

func (v Version) mayHaveInputs() bool {
	return len(v.Shapes) > 0 || slices.ContainsFunc(v.Source.Files, func(file snapshot.File) bool {
		return isSource(file) && inputAttribute.Match(file.Data)
	})
}

// On names an outside input that can bear on the edits between two versions, or returns "".
func On(before, after Version) string {
	if !before.mayHaveInputs() && !after.mayHaveInputs() {
		return ""
	}
	changed, removed := after.Source.Since(before.Source)
	editsData := slices.ContainsFunc(changed, func(file snapshot.File) bool { return !isSource(file) }) ||
		slices.ContainsFunc(removed, func(path string) bool { return !strings.HasSuffix(path, ".cue") })
	for _, pair := range [][2]Version{{after, before}, {before, after}} {
		input := pair[0].bearsOn(pair[1], false)
		if input == "" && editsData {
			input = pair[0].bearsOn(pair[1], true)
		}
		if input != "" {
			return input
		}
	}
	return ""
}

// bearsOn looks in one version for an input that meets what differs from the other: its leaves, or with ofData its
// embedded files. Those files are then the edit, and no input.
func (v Version) bearsOn(other Version, ofData bool) string {
	leaves, problem := v.leaves()
	others, otherProblem := other.leaves()
	if problem != "" || otherProblem != "" {
		return cmp.Or(problem, otherProblem)
	}
	edits := editsAmong(leaves, others)
	if ofData {
		edits = embedding(leaves)
	}
	if len(edits) == 0 {
		return ""
	}
	f := newFlow(leaves)
	for l, how := range edits {
		spread(&l.own, how, func(v *vertex) *reach { return &v.edited }, "")
	}
	reached := slices.DeleteFunc(slices.Clone(leaves), func(l *placed) bool { return l.whole.edited == nothing })
	hosts := make([]*vertex, len(reached))
	for i, l := range reached {
		hosts[i] = f.vertexOf(mention{path: l.path}, false)
	}
	if f.tooLarge() {
		return "the source is too intricate to tell what its tags and guards bear on"
	}
	if unplaced := v.spreadInputs(leaves, ofData); unplaced != "" {
		return unplaced
	}
	for i, l := range reached {
		if input := meeting(l, hosts[i], edits[l] != nothing); input != "" {
			return input
		}
	}
	return ""
}

// meeting returns an input that meets the edit at a leaf which the edit has reached.
// host is the leaves that give the same path a value, or one of the paths above it.
func meeting(l *placed, host *vertex, isEdit bool) string {
	// A name only copies. The input and the edit may be in different parts of what it names.
	input := cmp.Or(pick(l.isName && !isEdit, l.own.input, l.whole.input), host.input)
	if l.isScalar {
		return input
	}
	// The value may be a struct, whose fields can read whatever it is joined with.
	for _, other := range l.at.leaves {
		if other != l {
			input = cmp.Or(input, other.whole.input)
		}
	}
	for _, child := range l.at.children {
		input = cmp.Or(input, child.all.input)
	}
	return input
}

func (v Version) leaves() (all []*placed, problem string) {
	for _, file := range v.Source.Files {
		if !isSource(file) || strings.HasPrefix(file.Path, "cue.mod/gen/") {
			continue
		}
		leaves, err := leavesOf(file)
		if err != nil {
			return nil, v.Source.Rel(file.Path) + " does not parse"
		}
		for _, l := range leaves {
			all = append(all, &placed{leaf: l, file: v.Source.Rel(file.Path)})
		}
	}
	return all, ""
}

// editsAmong returns the leaves that the other version lacks, or has in another order, with what that can change.
func editsAmong(leaves, others []*placed) map[*placed]reach {
	kept, edited := divide(leaves, others)
	keptThere, editedThere := divide(others, leaves)
	scalarsThere := map[[sha256.Size]byte]bool{}
	for _, l := range editedThere {
		scalarsThere[l.identity] = scalarsThere[l.identity] || l.isScalar
	}
	edits := map[*placed]reach{}
	for _, l := range edited {
		edits[l] = pick(l.isScalar && scalarsThere[l.identity], scalars, fields)
	}
	for i, l := range kept {
		if l.digest != keptThere[i].digest {
			edits[l] = fields
		}
	}
	return edits
}

func divide(leaves, others []*placed) (shared, own []*placed) {
	there := map[[sha256.Size]byte]int{}
	for _, l := range others {
		there[l.digest]++
	}
	for _, l := range leaves {
		there[l.digest]--
		if there[l.digest] >= 0 {
			shared = append(shared, l)
		} else {
			own = append(own, l)
		}
	}
	return shared, own
}

func embedding(leaves []*placed) map[*placed]reach {
	edits := map[*placed]reach{}
	for _, l := range leaves {
		if l.attribute == "embed" {
			edits[l] = fields
		}
	}
	return edits
}

// spreadInputs marks all that the outside inputs reach. It names a guard that it cannot find among the leaves.
func (v Version) spreadInputs(leaves []*placed, ofData bool) string {
	outside := func(v *vertex) *reach { return &v.outside }
	name := func(attribute, file string, line int) string {
		return fmt.Sprintf("what the edits do depends on @%s (%s:%d)", attribute, file, line)
	}
	for _, l := range leaves {
		if l.ifLine > 0 {
			spread(&l.own, fields, outside, name("if", l.file, l.ifLine))
		}
		if l.attribute == "tag" || (l.attribute == "embed" && !ofData) {
			spread(&l.own, pick(l.isScalar, scalars, fields), outside, name(l.attribute, l.file, l.lines.first))
		}
	}
	for _, shape := range v.Shapes {
		found := false
		for _, l := range leaves {
			holds := func(r lineRange) bool { return r.holds(shape.Pos.Line) }
			if l.file == shape.Pos.File && (holds(l.lines) || slices.ContainsFunc(l.guardLines, holds)) {
				spread(&l.own, fields, outside, shape.Doubt())
				found = true
			}
		}
		if !found {
			return shape.Doubt()
		}
	}
	return ""
}
