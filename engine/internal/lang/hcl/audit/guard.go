package audit

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Guard returns a shape of one graph that can bear on the edits between its source and another's.
func Guard(graph *lang.Graph, other *snapshot.Snapshot) (lang.Shape, bool) {
	if len(graph.Shapes) == 0 {
		return lang.Shape{}, false
	}
	src := graph.Input.Source
	x := newIndex(src)
	changed := changedBetween(newIndex(other), x)
	answers, _ := src.File(snapshot.AnswersPath)
	if otherAnswers, _ := other.File(snapshot.AnswersPath); otherAnswers.Hash != answers.Hash {
		changed = append(changed, x.readingFiles()...)
	}
	near := spread(spread(changed, x.readers, x.isNode), x.reads, x.isNode)
	for _, shape := range graph.Shapes {
		at, found := x.standingAt(shape.Pos.File, shape.Pos.Line)
		if !found || slices.ContainsFunc(at, func(a id) bool { return slices.Contains(near, a) }) {
			return shape, true
		}
	}
	return lang.Shape{}, false
}

// standingAt returns the declarations that may hold a line: the last to begin at or before it and,
// for an argument of a module block, that block.
func (x *index) standingAt(file string, line int) (ids []id, found bool) {
	last := 0
	for at, all := range x.declared {
		for _, d := range all {
			if d.file != file || d.line > line || d.line < last {
				continue
			}
			if d.line > last {
				ids = nil
			}
			last = d.line
			block, _, _ := strings.Cut(at.name, ":")
			ids = append(ids, at, id{at.dir, block})
		}
	}
	return ids, ids != nil
}
