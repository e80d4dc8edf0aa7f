package eval

import (
	"sync"
)

// memo computes each key's value once, however many goroutines ask for it.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]func() (V, error) // guarded by mu
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	entry, ok := m.entries[key]
	if !ok {
		if m.entries == nil {
			m.entries = map[K]func() (V, error){}
		}
		entry = sync.OnceValues(compute)
		m.entries[key] = entry
	}
	m.mu.Unlock()
	return entry()
}
