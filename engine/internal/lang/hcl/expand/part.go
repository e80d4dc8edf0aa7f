package expand

import (
	"bytes"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// visitPart visits the root's providers, and its declarations that some nodes lie in: for module.a.t.x[0]
// that is module.a. A node that exists only for its readers' sake may be missing afterwards.
func (in *instance) visitPart(nodes []addr.Addr) {
	module := in.dir.module
	for _, p := range module.Providers() {
		in.get(cellID{role: ofBlock, key: p.Key})
	}
	for _, a := range nodes {
		var labels []string
		for _, step := range a.WithoutKeys().Steps() {
			labels = append(labels, step.Label)
			name := strings.Join(labels, ".")
			for _, key := range []string{name, "resource." + name} {
				if module.Get(key) != nil {
					in.get(cellID{role: ofBlock, key: key})
				}
			}
		}
	}
}

// filesOfPart keeps the named files, and those that may declare providers or variables, which any load looks at.
func filesOfPart(files []snapshot.File, named []string) (kept []snapshot.File) {
	for _, file := range files {
		isCommon := bytes.Contains(file.Data, []byte("provider")) || bytes.Contains(file.Data, []byte("variable"))
		if isCommon || slices.Contains(named, file.Path) {
			kept = append(kept, file)
		}
	}
	return kept
}
