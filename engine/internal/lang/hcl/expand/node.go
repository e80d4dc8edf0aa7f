package expand

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/packed"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// node is an Outline, and the means to evaluate it.
type node struct {
	Outline
	at      hcl.Range
	content content
	// needs holds the nodes that exist only for the sake of this one and others like it.
	needs []*node
	// holders counts the cells and nodes that keep it in the graph.
	holders int
}

// Address implements term.Keeper.
func (n *node) Address() addr.Addr { return n.Node.Addr }

// content is what a node of some kind is made of.
type content interface {
	// terms returns all that evaluate evaluates.
	terms() []*term.Term
	// spell appends what decides the result, besides those terms.
	spell(text []byte) []byte
	evaluate(n *node, valueOf valuer) Result
}

// valuer gives the value of a term.
type valuer func(*term.Term) (cty.Value, hcl.Diagnostics)

func static(t *term.Term) (cty.Value, hcl.Diagnostics) { return t.Static, t.Mistakes }

// newNode completes a node that has its address, kind, provider and attributes. It also comes after what order uses.
func (s *Session) newNode(head lang.Node, at hcl.Range, c content, order ...term.Uses) *node {
	s.work.Nodes++
	n := &node{Outline: Outline{Node: head}, at: at, content: c}
	provider := s.catalog.providers[head.Source]
	text := packed.AppendText(nil, string(head.Kind)+" "+head.Type+" "+head.Source+" "+provider.SchemaHash)
	text = c.spell(packed.AppendText(text, string(head.Instance)))
	for _, t := range c.terms() {
		digest := t.Digest()
		text = append(text, digest[:]...)
		order = append(order, t.Uses)
	}
	uses := term.Join(order...)
	fingerprint := sha256.Sum256(text)

	n.Inputs = uses.Reads
	n.Node.Pos = positionOf(at)
	n.Node.Fingerprint = hex.EncodeToString(fingerprint[:])
	n.Node.Files = uses.Files
	n.Node.Impure = uses.Impure
	n.Node.Reads = uses.Nodes()
	n.Node.Deps = slices.Concat(n.Node.Reads, uses.After, head.Awaits)
	if head.Instance != "" {
		n.Node.Deps = append(n.Node.Deps, head.Instance)
	}
	n.Node.Deps = addr.Sorted(n.Node.Deps)
	n.needs = s.sharedNodes(uses)
	return n
}

// yield puts a node into the graph for as long as the current cell stays as it is.
// It reports what is wrong with the node whatever it reads turns out to be.
func (s *Session) yield(n *node) {
	s.current.nodes = append(s.current.nodes, n)
	if n.Node.Warns && n.Node.Kind == lang.Assertion {
		return
	}
	trial := n.content.evaluate(n, static)
	s.current.problems = append(s.current.problems, trial.Diagnostics...)
	varies := slices.ContainsFunc(n.content.terms(), func(t *term.Term) bool { return !t.IsConstant() })
	if !varies && trial.Import == "" && trial.ImportIdentity == nil && !trial.ImportUnknown {
		n.Constant = trial.Value
	}
}

// sharedNodes returns the nodes of the shared terms among some uses.
func (s *Session) sharedNodes(uses term.Uses) []*node {
	var nodes []*node
	for _, shared := range uses.Shared {
		if shared.Node == nil {
			head := lang.Node{Addr: shared.Addr, Kind: lang.Value, Whole: shared.Whole}
			head.Attributes = []lang.Attribute{{Name: "value", Pos: positionOf(shared.Range), Reads: shared.Term.Reads}}
			shared.Node = s.newNode(head, shared.Range, computedValue{shared.Term})
		}
		nodes = append(nodes, shared.Node.(*node))
	}
	return nodes
}

// computedValue is the content of a node of the kind Value.
type computedValue struct{ value *term.Term }

func (c computedValue) terms() []*term.Term      { return []*term.Term{c.value} }
func (c computedValue) spell(text []byte) []byte { return text }

func (c computedValue) evaluate(n *node, valueOf valuer) Result {
	v, mistakes := valueOf(c.value)
	if mistakes.HasErrors() {
		return Result{Diagnostics: fromHCL(mistakes, n.Address().Owner(), n.at)}
	}
	return Result{Value: packed.Append(nil, cty.ObjectVal(map[string]cty.Value{"value": v}))}
}
