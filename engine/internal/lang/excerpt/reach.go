package excerpt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Reader quotes the nodes of one graph. All that is to be masked must be known before any text is asked for.
type Reader struct {
	cache  *Cache
	quoter lang.Quoter
	src    *snapshot.Snapshot
	graph  *lang.Graph
	// digest is keyed, so that what it gives for a secret can be stored.
	digest func(text string) string

	// Nodes that come of one loop or definition share all of these.
	scopes    map[string]*scope
	dataFiles map[dataFileKey]*file
	texts     map[Piece]quoted
	// byRoot gives the path in the snapshot for a path from the root, once that has been needed.
	byRoot map[string]string
	// masked holds the offsets of the literals that are secret.
	masked map[*file]map[int]bool
	// maskedWhole holds the pieces in which all are.
	maskedWhole map[Piece]bool
	// hiddenIn holds the texts of a declaration's masked literals.
	hiddenIn map[Piece][]string
	// counts holds, for an operand that is masked, how many nodes have each of its values.
	counts map[string]map[string]int
}

type dataFileKey struct {
	name     string
	template bool
}

// NewReader returns a reader of the source that a graph was loaded from.
func (c *Cache) NewReader(
	quoter lang.Quoter, src *snapshot.Snapshot, graph *lang.Graph, digest func(string) string,
) *Reader {
	return &Reader{
		cache: c, quoter: quoter, src: src, graph: graph, digest: digest,
		scopes: map[string]*scope{}, dataFiles: map[dataFileKey]*file{}, texts: map[Piece]quoted{},
		masked: map[*file]map[int]bool{}, maskedWhole: map[Piece]bool{},
		hiddenIn: map[Piece][]string{}, counts: map[string]map[string]int{},
	}
}

// scope is where names are looked up for a node: in its files, and in the calls that lead to it.
type scope struct {
	*Reader
	files   []*file
	callers []string
	reaches map[Piece]*reach
}

// reach is what a piece draws on.
type reach struct {
	// named is what its names lead to, and looped what only the heads of its loops do.
	named, looped []Piece
}

func (r *Reader) scopeOf(node *lang.Node, callers []string) *scope {
	key := joined(node.Files) + "\n" + joined(callers)
	if known := r.scopes[key]; known != nil {
		return known
	}
	s := &scope{Reader: r, callers: callers, reaches: map[Piece]*reach{}}
	for _, path := range node.Files {
		if f := r.cache.sketched(r.quoter, r.src, path); f != nil {
			s.files = append(s.files, f)
		}
	}
	r.scopes[key] = s
	return s
}

func (s *scope) declaring(path []string) (pieces []Piece) {
	if at := slices.Index(path, lang.Caller); at >= 0 {
		for _, caller := range s.callers {
			pieces = append(pieces, s.declaring(slices.Concat(path[:at], []string{caller}, path[at+1:]))...)
		}
		return pieces
	}
	for _, f := range s.files {
		for _, span := range f.declaring(path) {
			pieces = append(pieces, Piece{f, span})
		}
	}
	return pieces
}

// valuesAt returns the text of the value at a position.
func (s *scope) valuesAt(pos fault.Position) (pieces []Piece) {
	for _, f := range s.files {
		if f.path != pos.File {
			continue
		}
		for _, span := range f.Values[lang.Point{Line: pos.Line, Column: pos.Column}] {
			pieces = append(pieces, Piece{f, span})
		}
	}
	return pieces
}

// someFile is the path of a file of data that has no fixed one.
const someFile = "a file"

// meaning returns what a mention in a file stands for.
func (s *scope) meaning(in *file, m lang.Mention) []Piece {
	switch {
	case m.Tag != "":
		return nil
	case m.File != "":
		key := dataFileKey{m.File, m.Template}
		if _, known := s.dataFiles[key]; !known {
			s.dataFiles[key] = nil
			if m.File == lang.SomeFile {
				s.dataFiles[key] = dataFile(someFile, nil, false)
			} else if data, found := s.quoter.ReadFile(s.src, m.File); found {
				s.dataFiles[key] = dataFile(s.src.Rel(m.File), data, m.Template)
			}
		}
		if f := s.dataFiles[key]; f != nil {
			return []Piece{{f, lang.Span{End: len(f.data)}}}
		}
		return nil
	case m.Path == nil:
		return []Piece{{in, m.Local}}
	case m.MayBeNode && s.leadsToNode(m.Path):
		return nil
	default:
		return s.declaring(m.Path)
	}
}

// leadsToNode reports whether a path enters a node or names a group of them. A function call only computes,
// and no change of its own would show an edit to it, so it counts as source of those that read it.
func (r *Reader) leadsToNode(path []string) bool {
	var at addr.Addr
	for _, label := range path {
		at = at.Field(label)
		if node, declared := r.graph.Nodes.Get(at); declared && node.Kind != lang.Assertion {
			return node.Kind != lang.Call
		}
	}
	for _, node := range r.graph.Nodes.Under(at) {
		if node.Kind != lang.Call && node.Kind != lang.Assertion {
			return true
		}
	}
	return false
}

func (s *scope) reachOf(start Piece) *reach {
	if known := s.reaches[start]; known != nil {
		return known
	}
	seen := map[Piece]bool{start: true}
	var heads []Piece
	follow := func(queue []Piece) (found []Piece) {
		for ; len(queue) > 0; queue = queue[1:] {
			for _, m := range queue[0].mentions() {
				for _, next := range s.meaning(queue[0].file, m) {
					if seen[next] || start.holds(next) {
						continue
					}
					seen[next] = true
					if m.Loops {
						heads = append(heads, next)
					} else {
						found = append(found, next)
						queue = append(queue, next)
					}
				}
			}
		}
		return found
	}
	r := &reach{named: follow([]Piece{start})}
	for len(heads) > 0 {
		next := heads
		heads = nil
		r.looped = slices.Concat(r.looped, next, follow(next))
	}
	s.reaches[start] = r
	return r
}

// outermost returns the pieces that no other holds, in the order of the source.
func outermost(pieces []Piece) (kept []Piece) {
	pieces = slices.SortedFunc(slices.Values(pieces), func(a, b Piece) int {
		return cmp.Or(strings.Compare(a.file.path, b.file.path), a.span.Start-b.span.Start, b.span.End-a.span.End)
	})
	for _, p := range pieces {
		if len(kept) == 0 || !kept[len(kept)-1].holds(p) {
			kept = append(kept, p)
		}
	}
	return kept
}

// Node is the source of one node.
type Node struct {
	scope *scope
	// Declarations are its own, and all that those draw on.
	Declarations []Piece
	// block is the same for the nodes of one loop.
	block string
	// operands holds those of each attribute.
	operands map[string][]operand
	// reads lists those that are the values of other nodes. It is masked as Declarations are, and is not stored.
	reads []Piece
}

// Node returns the source of a node. reads gives, by attribute, the known values that it takes from other nodes.
func (r *Reader) Node(node *lang.Node, reads map[string][]lang.Operand) *Node {
	path, callers := r.quoter.Locate(node)
	s := r.scopeOf(node, callers)
	out := &Node{scope: s, block: joined(path)}
	own := s.own(node, path)
	all := own
	for _, p := range own {
		reached := s.reachOf(p)
		all = slices.Concat(all, reached.named, reached.looped)
	}
	all = append(all, s.unquotable()...)
	for _, attribute := range node.Attributes {
		all = append(all, s.templates(attribute)...)
	}
	out.Declarations = outermost(all)
	out.Declarations = append(out.Declarations, out.listOperands(out.ownOperands(node))...)
	out.reads = out.listOperands(reads)
	return out
}

// own returns the declarations at a node's path, and the one that it stands in.
func (s *scope) own(node *lang.Node, path []string) []Piece {
	pieces := s.declaring(path)
	for _, f := range s.files {
		if f.path != node.Pos.File || node.Pos.Line < 1 || node.Pos.Line > len(f.lineStarts) {
			continue
		}
		if span, found := f.around(f.lineStarts[node.Pos.Line-1] + node.Pos.Column - 1); found {
			pieces = append(pieces, Piece{f, span})
		}
	}
	return pieces
}

// unquotable returns those of the scope's source files that cannot be quoted.
func (s *scope) unquotable() (pieces []Piece) {
	for _, f := range s.files {
		if f.isData {
			pieces = append(pieces, Piece{f, lang.Span{End: len(f.data)}})
		}
	}
	return pieces
}

func (s *scope) templates(attribute lang.Attribute) (pieces []Piece) {
	for _, name := range attribute.Templates {
		pieces = append(pieces, s.meaning(nil, lang.Mention{File: name, Template: true})...)
	}
	return pieces
}

// Expression is the source of one attribute.
type Expression struct {
	own []Piece
	reach
	node      *Node
	attribute string
	operands  []operand
}

// Expression returns the source of one of the node's attributes.
func (n *Node) Expression(attribute lang.Attribute) Expression {
	e := Expression{
		own: n.scope.valuesAt(attribute.Pos), node: n, attribute: attribute.Name, operands: n.operands[attribute.Name],
	}
	for _, p := range e.own {
		reached := n.scope.reachOf(p)
		e.named = slices.Concat(e.named, reached.named)
		e.looped = slices.Concat(e.looped, reached.looped)
	}
	e.named = slices.Concat(e.named, n.scope.templates(attribute), n.scope.unquotable())
	return e
}

func (e Expression) pieces() []Piece {
	pieces := slices.Concat(e.own, e.named, e.looped)
	for _, o := range e.operands {
		pieces = append(pieces, o.line)
	}
	return pieces
}

// MayDrawOn reports whether a declaration of the node may decide the value, other than by holding the expression.
// A name within a definition may be set by any declaration of the node: in a: #Service & {port: 80}, port is.
func (e Expression) MayDrawOn(declaration Piece) bool {
	if declaration.file.path == OperandsPath || declaration.file.path == someFile {
		return false // The expression itself says what can be said of these.
	}
	if slices.ContainsFunc(e.looped, declaration.holds) {
		return true
	}
	if slices.ContainsFunc(e.own, declaration.holds) {
		return false
	}
	isLocal := func(p Piece) bool { return p.file.Values != nil && p.file.names[p.span] == "" }
	return slices.ContainsFunc(e.named, declaration.holds) || slices.ContainsFunc(e.named, isLocal)
}

// NamesSecret reports whether the expression draws on a declaration that is secret as a whole, such as a variable.
func (e Expression) NamesSecret() bool {
	return slices.ContainsFunc(e.named, func(p Piece) bool { return slices.Contains(p.file.secretsAt(p.span), p.span) })
}
