package cue

import (
	"cmp"
	"slices"
	"sync"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// readList is a long list of reads, which all the readers of a group share. What follows from it is found once.
type readList struct {
	reads []outline.Read
	// misread holds a read that its node cannot have, if there is one.
	misread []outline.Read
	// trial is what the reads come to before anything is known.
	trial survey
	// group gives the node that stands for the list among those who read it, and ordering among those who only wait.
	group, ordering func() *lang.Node
}

func (c *catalog) addList(reads []outline.Read) {
	group := func(isRead bool) func() *lang.Node {
		return sync.OnceValue(func() *lang.Node {
			node := lang.NewGroup(references(reads), isRead)
			c.groups.Store(node.Addr, node)
			return node
		})
	}
	list := &readList{reads: reads, group: group(true), ordering: group(false)}
	list.trial = (&evaluation{stranger: c.stranger}).surveyReads(reads)
	if i := slices.IndexFunc(reads, func(read outline.Read) bool { return c.misread(read) != "" }); i >= 0 {
		list.misread = reads[i : i+1]
	}
	c.lists = append(c.lists, list)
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

// gathered returns all that some formulas read, with a group in place of each long list.
func (c *catalog) gathered(formulas []*outline.Formula, isRead bool) []lang.Reference {
	const longestUngrouped = 32
	var reads []outline.Read
	for _, formula := range formulas {
		reads = append(reads, formula.Reads...)
		for _, i := range formula.Shared {
			switch list := c.lists[i]; {
			case len(list.reads) <= longestUngrouped:
				reads = append(reads, list.reads...)
			case isRead:
				reads = append(reads, outline.Read{Node: identityOf(list.group())})
			default:
				reads = append(reads, outline.Read{Node: identityOf(list.ordering())})
			}
		}
	}
	return references(reads)
}

func addressesOf(reads []lang.Reference) (addrs []addr.Addr) {
	for _, read := range reads {
		addrs = append(addrs, read.Addr)
	}
	return slices.Clip(addr.Sorted(addrs))
}

// wire sets the edges of n.
func (c *catalog) wire(n *lang.Node, o *outline.Node) {
	all := c.gathered(formulasOf(&o.Body, &o.Meta), true)
	awaited := c.gathered([]*outline.Formula{&o.After, {Reads: o.Given}}, false)
	if n.Instance != "" {
		awaited = append(awaited, lang.Reference{Addr: n.Instance})
	}
	n.Reads = addressesOf(all)
	n.Deps = addr.Union(n.Reads, addressesOf(awaited))
	for i, name := range o.Body.Keys {
		item := &o.Body.Items[i]
		reads := c.gathered(formulasOf(item), true)
		n.Attributes = append(n.Attributes, lang.Attribute{Name: name, Pos: item.Pos, Reads: reads})
	}
	if block := recipeOf(n).block; o.Body.Kind != outline.Struct {
		// Any attribute may come of it.
		for name := range block.ImpliedType().AttributeTypes() {
			if a := block.Attributes[name]; a == nil || a.Required || a.Optional {
				n.Attributes = append(n.Attributes, lang.Attribute{Name: name, Pos: o.Body.Pos, Reads: all})
			}
		}
	}
	slices.SortFunc(n.Attributes, func(a, b lang.Attribute) int { return cmp.Compare(a.Name, b.Name) })
}

// checkReads refuses the paths that the nodes read cannot have.
func (c *catalog) checkReads(reader addr.Addr, pos fault.Position, reads []outline.Read) (problems []fault.Diagnostic) {
	for _, read := range reads {
		if message := c.misread(read); message != "" {
			problems = append(problems, diagnoseAt(pos, reader, message))
		}
	}
	return problems
}

// checkBody is checkReads for all that a node reads.
func (c *catalog) checkBody(o *outline.Node) (problems []fault.Diagnostic) {
	o.Body.Walk(func(part *outline.Value) {
		if part.Formula != nil {
			problems = append(problems, c.checkReads(outline.Spell(o.Path), part.Pos, part.Formula.Reads)...)
		}
	})
	for _, formula := range formulasOf(&o.Body) {
		for _, i := range formula.Shared {
			problems = append(problems, c.checkReads(outline.Spell(o.Path), o.Pos, c.lists[i].misread)...)
		}
	}
	return problems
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
