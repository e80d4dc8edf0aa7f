package state

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/engine/internal/sys/failpoint"
)

// queue collects the updates that arrive during one commit, so that they share the next.
type queue struct {
	mu       sync.Mutex
	waiting  []*job // Guarded by mu.
	draining bool   // Guarded by mu.
}

type job struct {
	change func(*Tx) error
	// keys are fetched ahead, together with those of the rest of the group.
	keys []string
	// phase leaves jobWaiting once: the caller withdraws the job, or the committer starts it.
	phase atomic.Int32
	done  chan struct{}

	err      error
	panicked string
}

const (
	jobWaiting = iota
	jobStarted
	jobWithdrawn
)

// Update runs change while nobody else writes, and returns once its writes are durable.
// Concurrent updates share a commit; an error from change takes back only its own writes.
// It may run change more than once. Once change has started, cancelling ctx has no effect.
func (s *Store) Update(ctx context.Context, change func(*Tx) error) error {
	return s.update(ctx, nil, change)
}

func (s *Store) update(ctx context.Context, keys []string, change func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	j := &job{change: change, keys: keys, done: make(chan struct{})}
	if s.queue.add(j) {
		go s.drain()
	}
	select {
	case <-j.done:
	case <-ctx.Done():
		if j.phase.CompareAndSwap(jobWaiting, jobWithdrawn) {
			return ctx.Err()
		}
		<-j.done
	}
	if j.panicked != "" {
		panic(j.panicked)
	}
	return j.err
}

// add reports whether the caller must start a committer.
func (q *queue) add(j *job) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, j)
	idle := !q.draining
	q.draining = true
	return idle
}

func (q *queue) take() []*job {
	q.mu.Lock()
	defer q.mu.Unlock()
	jobs := q.waiting
	q.waiting = nil
	return jobs
}

// rest reports whether the queue is empty, in which case the committer must stop.
func (q *queue) rest() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.draining = len(q.waiting) > 0
	return !q.draining
}

func (s *Store) drain() {
	s.committing.Lock()
	defer s.committing.Unlock()
	for !s.queue.rest() {
		var group []*job
		earlier := s.warm.Load()
		change := func(r kv.Reader) ([]kv.Pair, error) {
			// The group is gathered only now, to include all who came while we waited for the lock.
			group = append(group, slices.DeleteFunc(s.queue.take(), func(j *job) bool {
				return !j.phase.CompareAndSwap(jobWaiting, jobStarted)
			})...)
			return s.runGroup(r, earlier, group)
		}
		err := fault.Contain(func() error { return s.db.Update(s.lifetime, change) })
		failpoint.Hit("state-after-commit")
		if err != nil && len(group) == 0 {
			group = s.queue.take()
		}
		for _, j := range group {
			j.err = cmp.Or(s.explain(err), j.err)
			close(j.done)
		}
		s.queue.gather(len(group))
	}
}

// gather gives a busy queue a moment to fill, since a commit costs about the same whatever it holds.
// A lone caller never waits.
func (q *queue) gather(lastGroup int) {
	const busy, full, pauses, pause = 3, 14, 8, 200 * time.Microsecond
	for i := 0; lastGroup >= busy && i < pauses && q.length() < full; i++ {
		time.Sleep(pause)
	}
}

func (q *queue) length() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting)
}

func (s *Store) runGroup(r kv.Reader, earlier *Snapshot, group []*job) ([]kv.Pair, error) {
	var keys []string
	for _, j := range group {
		keys = append(keys, j.keys...)
	}
	b, err := s.newBatch(r, earlier, keys)
	if err != nil {
		return nil, err
	}
	for _, j := range group {
		rollback := b.buffer.Savepoint()
		tx := b.newTx()
		j.run(tx)
		if j.err != nil || j.panicked != "" {
			rollback()
		} else {
			b.changes.add(tx.changes)
		}
		if b.reader.failure != nil {
			return nil, b.reader.failure
		}
	}
	if err := b.writeFeed(); err != nil {
		return nil, err
	}
	writes := b.buffer.Writes()
	s.keysWritten.Add(int64(len(writes)))
	failpoint.Hit("state-before-commit")
	return writes, nil
}

// run keeps a panic for the goroutine that asked, which may be able to recover from it.
func (j *job) run(tx *Tx) {
	defer func() {
		if cause := recover(); cause != nil {
			j.panicked = fmt.Sprintf("%v\n%s", cause, debug.Stack())
		}
	}()
	j.err = j.change(tx)
}
