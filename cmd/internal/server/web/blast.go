package web

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

// picture is a plan's blast radius: boxes in columns, each column depending on those to its left.
// However large the plan, it has at most mostColumns × mostBoxes boxes, since like resources share one.
type picture struct {
	Width, Height int
	Boxes         []*box
	// Curves are SVG paths.
	Curves []string
	// Beyond counts the resources that depend on those drawn, but on no changed one directly.
	Beyond int
}

type box struct {
	X, Y int
	// Action is "kept" for resources that the plan leaves alone.
	Action, Title, Detail string
	// Hint is shown under the pointer.
	Hint    string
	members []*vertex
}

const (
	mostColumns = 4
	mostBoxes   = 7

	boxWidth, boxHeight = 196, 46
	columnGap, rowGap   = 44, 12
	// titleLength is how many characters fit in a box.
	titleLength = 24
)

// vertex is one resource that changes, or depends on one that does.
type vertex struct {
	addr, typ, action string
	dependents        []*vertex
	column            int
	box               *box
}

func draw(doc *engine.Document) picture {
	vertices := verticesOf(doc.Changes)
	columns := make([][]*vertex, mostColumns)
	for _, v := range vertices {
		columns[v.column] = append(columns[v.column], v)
	}
	p := picture{Beyond: max(doc.Summary.BlastRadius-len(vertices), 0)}
	for i, column := range columns {
		for row, b := range boxesOf(column) {
			b.X = 1 + i*(boxWidth+columnGap)
			b.Y = 1 + row*(boxHeight+rowGap)
			p.Width = max(p.Width, b.X+boxWidth+1)
			p.Height = max(p.Height, b.Y+boxHeight+1)
			p.Boxes = append(p.Boxes, b)
		}
	}
	p.connect(vertices)
	return p
}

// verticesOf puts each resource one column to the right of the last change that it depends on.
func verticesOf(changes []engine.Change) (vertices []*vertex) {
	byAddr := map[string]*vertex{}
	find := func(addr string) *vertex {
		if byAddr[addr] == nil {
			byAddr[addr] = &vertex{addr: addr, action: "kept"}
			vertices = append(vertices, byAddr[addr])
		}
		return byAddr[addr]
	}
	for _, change := range changes {
		if change.Mode == engine.ModeOutput {
			continue
		}
		v := find(change.Addr)
		v.typ, v.action = change.Type, string(change.Action)
		for _, dependent := range change.Dependents {
			v.dependents = append(v.dependents, find(dependent))
		}
	}
	for range mostColumns {
		for _, v := range vertices {
			for _, dependent := range v.dependents {
				dependent.column = min(max(dependent.column, v.column+1), mostColumns-1)
			}
		}
	}
	return vertices
}

// boxesOf takes the finest of three groupings that fits a column: by address, by type, or by action alone.
func boxesOf(column []*vertex) (boxes []*box) {
	for _, key := range []func(*vertex) string{
		func(v *vertex) string { return v.addr },
		func(v *vertex) string { return v.action + " " + v.typ },
		func(v *vertex) string { return v.action },
	} {
		boxes = groupInBoxes(column, key)
		if len(boxes) <= mostBoxes {
			break
		}
	}
	gravity := map[string]int{"delete": -3, "replace": -2, "update": -1, "kept": 1}
	slices.SortStableFunc(boxes, func(a, b *box) int { return cmp.Compare(gravity[a.Action], gravity[b.Action]) })
	for _, b := range boxes {
		b.label()
	}
	return boxes
}

func groupInBoxes(column []*vertex, key func(*vertex) string) (boxes []*box) {
	byKey := map[string]*box{}
	for _, v := range column {
		v.box = byKey[key(v)]
		if v.box == nil {
			v.box = &box{Action: v.action}
			byKey[key(v)] = v.box
			boxes = append(boxes, v.box)
		}
		v.box.members = append(v.box.members, v)
	}
	return boxes
}

func (b *box) label() {
	first := b.members[0]
	b.Hint = first.addr
	b.Title = first.addr
	b.Detail = b.Action
	if b.Action == "kept" {
		b.Detail = "not changed"
	}
	if len(b.members) > 1 {
		b.Title = render.Count(len(b.members), "resource")
		b.Hint = fmt.Sprintf("%s and %d more", first.addr, len(b.members)-1)
	}
	mixed := slices.ContainsFunc(b.members, func(v *vertex) bool { return v.typ != first.typ })
	if !mixed && first.typ != "" {
		b.Detail += " · " + first.typ
	}
	// An address is told from its siblings by its end.
	if title := []rune(render.Escape(b.Title)); len(title) > titleLength {
		b.Title = "…" + string(title[len(title)-titleLength+1:])
	}
	if detail := []rune(render.Escape(b.Detail)); len(detail) > titleLength+6 {
		b.Detail = string(detail[:titleLength+5]) + "…"
	}
}

func (p *picture) connect(vertices []*vertex) {
	drawn := map[[2]*box]bool{}
	for _, v := range vertices {
		for _, dependent := range v.dependents {
			from, to := v.box, dependent.box
			if from.X >= to.X || drawn[[2]*box{from, to}] {
				continue
			}
			drawn[[2]*box{from, to}] = true
			x1, y1 := from.X+boxWidth, from.Y+boxHeight/2
			x2, y2 := to.X, to.Y+boxHeight/2
			bend := columnGap / 2
			curve := fmt.Sprintf("M%d %d C%d %d %d %d %d %d", x1, y1, x1+bend, y1, x2-bend, y2, x2, y2)
			p.Curves = append(p.Curves, curve)
		}
	}
}
