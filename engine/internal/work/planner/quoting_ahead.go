package planner

import (
	"sync"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

// mostSketchedAhead bounds the files that are read before it is known that the plan quotes them.
const mostSketchedAhead = 8

// sketchesAhead is the files that a pass has begun to read for quoting.
type sketchesAhead struct {
	files   map[string]bool
	running sync.WaitGroup
}

// sketchAhead reads the source of the outdated resources while their providers plan them.
// It only fills the cache, so that quote need not spend as long again once they have answered.
func (w *pass) sketchAhead(reached []*subject) {
	if w.Quoting.Language == nil || !w.final {
		return
	}
	cache, language, src := w.Quoting.Cache, w.Quoting.Language, w.Input.Source
	for _, s := range reached {
		for _, path := range s.node.Files {
			if !s.outdated || w.ahead.files[path] || len(w.ahead.files) == mostSketchedAhead {
				continue
			}
			w.ahead.files[path] = true
			w.ahead.running.Go(func() {
				// After a panic nothing is cached, so quote meets the same one and reports it.
				_ = fault.Contain(func() error {
					cache.Prepare(language, src, path)
					return nil
				})
			})
		}
	}
}
