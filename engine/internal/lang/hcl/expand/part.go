package expand

import (
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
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
