package addr

import (
	"iter"

	iradix "github.com/hashicorp/go-immutable-radix/v2"
)

// Tree is an immutable map ordered by address. Versions share structure, so a
// snapshot costs nothing and an edit costs its own size. The zero Tree is empty.
type Tree[V any] struct{ tree *iradix.Tree[V] }

// Len returns the number of entries.
func (t Tree[V]) Len() int {
	if t.tree == nil {
		return 0
	}
	return t.tree.Len()
}

// Get returns the entry at a.
func (t Tree[V]) Get(a Addr) (value V, ok bool) {
	if t.tree == nil {
		return value, false
	}
	return t.tree.Get([]byte(a))
}

// Under yields, in order, the entries that root covers.
func (t Tree[V]) Under(root Addr) iter.Seq2[Addr, V] {
	return func(yield func(Addr, V) bool) {
		if t.tree == nil {
			return
		}
		t.tree.Root().WalkPrefix([]byte(root), func(key []byte, value V) bool {
			return root.Covers(Addr(key)) && !yield(Addr(key), value)
		})
	}
}

// Edit starts a new version of t, which itself stays as it is.
func (t Tree[V]) Edit() Editor[V] {
	if t.tree == nil {
		t.tree = iradix.New[V]()
	}
	return Editor[V]{t.tree.Txn()}
}

// Editor collects changes to a Tree. It is not safe for concurrent use.
type Editor[V any] struct{ txn *iradix.Txn[V] }

// Get returns the entry at a, edits included.
func (e Editor[V]) Get(a Addr) (V, bool) { return e.txn.Get([]byte(a)) }

// Set stores value at a.
func (e Editor[V]) Set(a Addr, value V) { e.txn.Insert([]byte(a), value) }

// Delete removes the entry at a, if there is one.
func (e Editor[V]) Delete(a Addr) { e.txn.Delete([]byte(a)) }

// Done returns the edited version.
func (e Editor[V]) Done() Tree[V] { return Tree[V]{e.txn.CommitOnly()} }
