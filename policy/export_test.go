package policy

import (
	"slices"

	"github.com/plangate/plangate/policy/internal/reads"
)

// Fields returns the path of every field that a plan document can have, sorted.
// A "*" stands for any element of a list or any key of a map, as in "changes.*.after.*".
func Fields() []string {
	var paths []string
	var visit func(prefix string, shape *reads.Shape)
	visit = func(prefix string, shape *reads.Shape) {
		if shape == nil {
			return
		}
		names := shape.Names()
		if shape.List || shape.Map {
			names = []string{"*"}
		}
		for _, name := range names {
			paths = append(paths, prefix+name)
			visit(prefix+name+".", shape.Member(name))
		}
	}
	visit("", documentShape)
	slices.Sort(paths)
	return paths
}
