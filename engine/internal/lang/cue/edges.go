package cue

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// readList is a long list of reads, which all the readers of a group share. What follows from it is found once.
type readList struct {
	reads []outline.Read

	checking sync.Once
	// misread is a read that its node cannot have, if there is one.
	misread *outline.Read
	// marks are those that the reads have before anything is known.
	marks cty.ValueMarks
}

func formulasOf(values ...*outline.Value) (formulas []*outline.Formula) {
	for _, v := range values {
		v.Walk(func(part *outline.Value) {
			if part.Formula != nil {
				formulas = append(formulas, part.Formula)
			}
			if part.Check != nil {
				formulas = append(formulas, part.Check)
			}
		})
	}
	return formulas
}

// gathered returns what convert makes of all the reads of some formulas.
// Formulas that name long lists and read the same get the same result.
func gathered[T any](c *catalog, formulas []*outline.Formula, extra addr.Addr, convert func([]outline.Read) T) T {
	var reads []outline.Read
	var lists []int
	for _, formula := range formulas {
		reads = append(reads, formula.Reads...)
		lists = append(lists, formula.Shared...)
	}
	if extra != "" {
		reads = append(reads, outline.Read{Node: outline.Identity{Addr: extra}})
	}
	if len(lists) == 0 {
		return convert(reads)
	}
	slices.Sort(lists)
	lists = slices.Compact(lists)
	key := fmt.Sprintf("%T %v %v", convert, lists, references(reads))
	if known, ok := c.edges.Load(key); ok {
		return known.(T)
	}
	for _, i := range lists {
		reads = append(reads, c.lists[i].reads...)
	}
	result, _ := c.edges.LoadOrStore(key, convert(reads))
	return result.(T)
}

func addressesOf(reads []outline.Read) (addrs []addr.Addr) {
	for _, read := range reads {
		addrs = append(addrs, read.Node.Addr)
	}
	return slices.Clip(addr.Sorted(addrs))
}

// wire sets the edges of n.
func (c *catalog) wire(n *lang.Node, o *outline.Node) {
	formulas := formulasOf(&o.Body, &o.Meta)
	n.Reads = gathered(c, formulas, "", addressesOf)
	n.Deps = gathered(c, append(formulas, &o.After, &outline.Formula{Reads: o.Given}), n.Instance, addressesOf)
	for i, name := range o.Body.Keys {
		item := &o.Body.Items[i]
		reads := gathered(c, formulasOf(item), "", references)
		n.Attributes = append(n.Attributes, lang.Attribute{Name: name, Pos: item.Pos, Reads: reads})
	}
	if block := recipeOf(n).block; o.Body.Kind != outline.Struct {
		// Any attribute may come of it.
		reads := gathered(c, formulas, "", references)
		for name := range block.ImpliedType().AttributeTypes() {
			if a := block.Attributes[name]; a == nil || a.Required || a.Optional {
				n.Attributes = append(n.Attributes, lang.Attribute{Name: name, Pos: o.Body.Pos, Reads: reads})
			}
		}
	}
	slices.SortFunc(n.Attributes, func(a, b lang.Attribute) int { return cmp.Compare(a.Name, b.Name) })
}

// checkReads refuses the paths that the nodes read cannot have.
func (c *catalog) checkReads(n *lang.Node, body *outline.Value) (problems []fault.Diagnostic) {
	reader := outline.Spell(recipeOf(n).path)
	body.Walk(func(part *outline.Value) {
		if part.Formula == nil {
			return
		}
		for _, read := range part.Formula.Reads {
			problems = append(problems, c.checkRead(reader, part.Pos, read)...)
		}
	})
	for _, formula := range formulasOf(body) {
		for _, i := range formula.Shared {
			if list := c.checked(i); list.misread != nil {
				problems = append(problems, c.checkRead(reader, n.Pos, *list.misread)...)
			}
		}
	}
	return problems
}

func (c *catalog) checked(i int) *readList {
	list := c.lists[i]
	list.checking.Do(func() {
		_, list.marks = (&evaluation{stranger: c.stranger}).surveyReads(list.reads)
		for _, read := range list.reads {
			if len(c.checkRead("", fault.Position{}, read)) > 0 {
				list.misread = &read
			}
		}
	})
	return list
}

func references(reads []outline.Read) (out []lang.Reference) {
	for _, read := range reads {
		reference := lang.Reference{Addr: read.Node.Addr}
		if len(read.Path) > 0 {
			reference.Attribute = read.Path[0].Label
		}
		out = append(out, reference)
	}
	slices.SortFunc(out, compareReferences)
	return slices.Compact(out)
}

func compareReferences(a, b lang.Reference) int {
	return cmp.Or(cmp.Compare(a.Addr, b.Addr), cmp.Compare(a.Attribute, b.Attribute))
}
