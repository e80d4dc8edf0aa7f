package term

import (
	"cmp"
	"crypto/sha256"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/packed"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Digest identifies a computation. Terms with equal digests give equal values on equal inputs.
type Digest [sha256.Size]byte

// Term is a value, or the way to compute one from the values of nodes. It never changes, but for what it caches.
type Term struct {
	// Static is the value while nothing is known of any node but its type. What is known in it is final.
	Static cty.Value
	// Mistakes is why there is no Static. A try() or an untaken branch around the term may yet excuse them.
	Mistakes hcl.Diagnostics
	Uses

	// op is nil for a constant.
	op operation
	// hidden is how a constant that is secret was made.
	hidden *formula
	digest *Digest
	parts  map[string]*Term
	// exactTypes caches whether the type of Static is final.
	exactTypes *bool
	// sharing is set if the term has a name under which it can become a node.
	sharing *Shared
}

// operation is how a term that is no constant gets its value.
type operation interface {
	evaluate(run *Run) (cty.Value, hcl.Diagnostics)
	// spell appends all that decides the result, besides the values of nodes.
	spell(text []byte) []byte
}

// Uses is what a term depends on. Its lists are sorted, and shared between terms.
type Uses struct {
	Reads []lang.Reference
	// After holds nodes that must come first, though the value does not need them.
	After []addr.Addr
	// Shared describes those among the nodes of Reads and After that stand for terms.
	Shared []*Shared
	// Files holds the source files that the term draws on.
	Files []string
	// Impure says that the value depends on the time or on chance, and Late that a provider's function makes it.
	Impure, Late bool
}

// IsConstant reports whether nothing that is used can change a value.
func (u Uses) IsConstant() bool { return len(u.Reads) == 0 && !u.Impure && !u.Late }

// Nodes returns the nodes that are read.
func (u Uses) Nodes() []addr.Addr {
	nodes := make([]addr.Addr, len(u.Reads))
	for i, read := range u.Reads {
		nodes[i] = read.Addr
	}
	return slices.Compact(nodes)
}

// Order returns u with its reads turned into mere order.
func (u Uses) Order() Uses {
	return Uses{After: addr.Sorted(append(u.Nodes(), u.After...)), Shared: u.Shared, Files: u.Files}
}

// Join returns all that any of the list uses.
func Join(list ...Uses) Uses {
	var all Uses
	for _, u := range list {
		all.Impure = all.Impure || u.Impure
		all.Late = all.Late || u.Late
	}
	all.Reads = union(list, func(u *Uses) []lang.Reference { return u.Reads }, compareReferences)
	all.After = union(list, func(u *Uses) []addr.Addr { return u.After }, cmp.Compare)
	all.Files = union(list, func(u *Uses) []string { return u.Files }, cmp.Compare)
	all.Shared = union(list, func(u *Uses) []*Shared { return u.Shared },
		func(a, b *Shared) int { return cmp.Compare(a.Addr, b.Addr) })
	return all
}

// union merges one sorted field of a list. It makes no copy while the fields that are not empty are all the same.
func union[T comparable](list []Uses, field func(*Uses) []T, compare func(a, b T) int) []T {
	var all []T
	merged := false
	for i := range list {
		switch more := field(&list[i]); {
		case len(all) == 0:
			all = slices.Clip(more)
		case len(more) > 0 && !slices.Equal(all, more):
			all = append(all, more...)
			merged = true
		}
	}
	if merged {
		slices.SortFunc(all, compare)
		all = slices.Clip(slices.Compact(all))
	}
	return all
}

func compareReferences(a, b lang.Reference) int {
	return cmp.Or(cmp.Compare(a.Addr, b.Addr), cmp.Compare(a.Attribute, b.Attribute))
}

func usesOf(terms []*Term) Uses {
	if len(terms) == 1 {
		return terms[0].Uses
	}
	list := make([]Uses, len(terms))
	for i, t := range terms {
		list[i] = t.Uses
	}
	return Join(list...)
}

// Constant returns the term that is always v.
func Constant(v cty.Value) *Term { return &Term{Static: v} }

// Unknown returns a term for what cannot be evaluated: a mistake has been reported, or a count is not known yet.
func Unknown() *Term { return Constant(cty.DynamicVal) }

// computed returns the term of an operation, which is dropped if nothing can change its result.
func computed(op operation, uses Uses, static cty.Value, mistakes hcl.Diagnostics) *Term {
	t := &Term{Static: static, Uses: uses}
	if mistakes.HasErrors() {
		t.Mistakes = mistakes
	}
	if !uses.IsConstant() {
		t.op = op
	}
	return t
}

// Digest returns the term's digest. That of a constant covers only its value, however it was computed.
func (t *Term) Digest() Digest {
	if t.digest == nil {
		var text []byte
		switch {
		case t.op != nil:
			text = t.op.spell(nil)
		case t.Mistakes != nil:
			text = []byte("mistake")
		default:
			text = packed.Append(nil, t.Static)
		}
		t.digest = new(Digest(sha256.Sum256(text)))
	}
	return *t.digest
}

func spell(text []byte, name string, terms ...*Term) []byte {
	text = packed.AppendText(text, name)
	for _, t := range terms {
		digest := t.Digest()
		text = append(text, digest[:]...)
	}
	return text
}

// Same reports whether one term can stand for the other. Of those that compute, none can stand for another,
// since each knows where it is written.
func Same(a, b *Term) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	constants := a.op == nil && b.op == nil && a.Mistakes == nil && b.Mistakes == nil && a.hidden == b.hidden
	return constants && slices.Equal(a.After, b.After) && slices.Equal(a.Shared, b.Shared) &&
		slices.Equal(a.Files, b.Files) && a.Digest() == b.Digest()
}

// With returns t for readers that must also come after what order uses, and draw on its files.
func (t *Term) With(order Uses) *Term {
	if len(order.After) == 0 && (len(order.Files) == 0 || slices.Equal(order.Files, t.Files)) {
		return t
	}
	with := computed(&ordered{t, order}, Join(t.Uses, order), t.Static, t.Mistakes)
	with.digest = t.digest
	with.hidden = t.hidden
	return with
}

// ordered is a term with more uses than its value needs.
type ordered struct {
	inner *Term
	order Uses
}

func (o *ordered) evaluate(run *Run) (cty.Value, hcl.Diagnostics) { return run.evaluate(o.inner) }
func (o *ordered) spell(text []byte) []byte                       { return o.inner.op.spell(text) }

// Node returns the term of a node's whole value. The stand-in is what is known of that before it is planned.
func Node(a addr.Addr, standIn cty.Value) *Term { return read(lang.Reference{Addr: a}, standIn) }

func read(reference lang.Reference, standIn cty.Value) *Term {
	return computed(&reading{reference, standIn}, Uses{Reads: []lang.Reference{reference}}, standIn, nil)
}

// reading is a node, or one of its attributes.
type reading struct {
	lang.Reference
	standIn cty.Value
}

func (r *reading) evaluate(run *Run) (cty.Value, hcl.Diagnostics) {
	if v, given := run.Input(r.Reference); given {
		return v, nil
	}
	return r.standIn, nil
}

func (r *reading) spell(text []byte) []byte {
	return packed.AppendText(packed.AppendText(spell(text, "read"), string(r.Addr)), r.Attribute)
}
