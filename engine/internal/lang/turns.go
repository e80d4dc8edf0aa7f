package lang

import (
	"context"
	"crypto/sha256"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"
)

// recentLoads is how many inputs are remembered with what they gave.
const recentLoads = 8

// Turns lets the callers of an Evaluator use its worker one at a time, and spares them a load that was just made.
type Turns struct {
	turn   *semaphore.Weighted
	recent *lru.Cache[[sha256.Size]byte, Loaded]
}

// Loaded is what a load gave.
type Loaded struct {
	Graph *Graph
	Err   error
	// Repeatable says that the same input would give the same again.
	Repeatable bool
}

// NewTurns returns turns that remember nothing yet.
func NewTurns() *Turns {
	recent, _ := lru.New[[sha256.Size]byte, Loaded](recentLoads) // It refuses only a size below 1.
	return &Turns{turn: semaphore.NewWeighted(1), recent: recent}
}

// Take waits for the caller's turn. Unless it fails, End must follow.
func (t *Turns) Take(ctx context.Context) error { return t.turn.Acquire(ctx, 1) }

// End ends the caller's turn.
func (t *Turns) End() { t.turn.Release(1) }

// Load returns what the input with that digest gave recently, or else calls load in the caller's turn.
func (t *Turns) Load(ctx context.Context, input [sha256.Size]byte, load func() Loaded) (*Graph, error) {
	if known, ok := t.recent.Get(input); ok {
		return known.Graph, known.Err
	}
	if err := t.Take(ctx); err != nil {
		return nil, err
	}
	defer t.End()
	// Whoever had the turn before may have loaded the same.
	result, ok := t.recent.Get(input)
	if !ok {
		result = load()
	}
	if result.Repeatable {
		t.recent.Add(input, result)
	}
	return result.Graph, result.Err
}
