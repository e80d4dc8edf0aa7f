package excerpt

import (
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Declaration is a piece of source as its file has it. Nothing in it is masked.
type Declaration struct {
	// Path starts at the root.
	Path string
	Line int
	Text string
}

// Declarations returns the source that declares an address, in order. nodes are those at or beneath it:
// they lead to what the syntax alone does not, such as a loop whose labels are computed.
func (c *Cache) Declarations(
	quoter lang.Quoter, src *snapshot.Snapshot, a addr.Addr, nodes []*lang.Node,
) (found []Declaration) {
	r := c.NewReader(quoter, src, nil, nil)
	named := &lang.Node{Addr: a}
	steps := a.Steps()
	for _, file := range src.Files {
		// Parsing is the cost, so only files that may have the first label are parsed.
		if len(steps) > 0 && !strings.Contains(src.Rel(file.Path), "/") && mentionsAny(file.Data, steps) {
			named.Files = append(named.Files, file.Path)
		}
	}
	pieces := r.ownPieces(named)
	if len(pieces) == 0 || len(nodes) == 1 {
		for _, node := range nodes {
			pieces = append(pieces, r.ownPieces(node)...)
		}
	}
	for _, p := range outermost(pieces) {
		first, _ := p.lines()
		text := p.indentation() + string(p.file.data[p.span.Start:p.span.End])
		if p.file.lineStarts[first-1]+len(p.indentation()) != p.span.Start {
			text = strings.TrimLeft(text, " \t") // It begins within a line.
		}
		found = append(found, Declaration{Path: p.file.path, Line: first, Text: text})
	}
	return found
}

func mentionsAny(data []byte, steps []addr.Step) bool {
	text := string(data)
	return strings.Contains(text, steps[0].Label) || strings.Contains(text, steps[len(steps)-1].Label)
}

func (r *Reader) ownPieces(node *lang.Node) []Piece {
	path, callers := r.quoter.Locate(node)
	return r.scopeOf(node, callers).own(node, path)
}
