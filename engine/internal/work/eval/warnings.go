package eval

import (
	"fmt"
	"slices"
	"sync"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Warnings collects warnings, and folds the same text from many nodes into one. The zero value is ready.
type Warnings struct {
	mu    sync.Mutex
	nodes map[string][]addr.Addr // guarded by mu
}

// Add notes texts, which hold no secret, about the node at a or, if a is empty, about the run.
func (w *Warnings) Add(a addr.Addr, texts ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, text := range texts {
		if w.nodes == nil {
			w.nodes = map[string][]addr.Addr{}
		}
		w.nodes[text] = append(w.nodes[text], a)
	}
}

// List returns the warnings, sorted.
func (w *Warnings) List() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	var out []string
	for text, about := range w.nodes {
		if nodes := addr.Join(addr.Sorted(slices.Clone(about))); nodes != "" {
			text = fmt.Sprintf("%s: %s", nodes, text)
		}
		out = append(out, text)
	}
	slices.Sort(out)
	return out
}
