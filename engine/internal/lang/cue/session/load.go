package session

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/lang/cue/trace"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// batchSize is how many sites one build takes, unless they share more than that. Wide structs build worse than
// linearly.
const batchSize = 50

// load is one call of Load.
type load struct {
	*Session
	request *outline.LoadRequest
	delta   *outline.Delta
	known   map[addr.Addr]outline.Input
	// before holds the nodes of the outcomes that were replaced, and evaluated the sites that replace them.
	before    map[addr.Addr]*outline.Node
	evaluated map[*entry]bool

	// dirty lists the sites to evaluate, and spread the paths whose readers are among them.
	dirty  []*entry
	spread map[string]bool
	// around lists the structs that hold those sites.
	around []*entry
	// shielded holds the nodes whose readers are left alone, as long as the node stays what it was.
	shielded map[string]shield
}

type shield struct {
	path  slicing.Path
	stub  *outline.Input
	first fault.Position
}

func (l *load) run() error {
	changes := l.program.Changes
	l.program.Changes = nil
	l.known = map[addr.Addr]outline.Input{}
	for a, value := range l.request.Given {
		l.known[a] = outline.Input{Value: value}
	}
	var forced []slicing.Change
	for _, given := range []map[addr.Addr]outline.Value{l.given, l.request.Given} {
		for a := range given {
			if !reflect.DeepEqual(l.given[a], l.request.Given[a]) {
				forced = append(forced, slicing.Change{Path: outline.Labels(a)})
			}
		}
	}
	l.given = l.request.Given
	if l.root == nil {
		l.root = &entry{}
		l.noted = map[*entry]bool{}
		l.peeked = map[addr.Addr]int{}
		l.resources = 0
		l.renew(nil)
		changes = nil
		forced = nil
	}
	for e := range l.noted {
		// The advice on a mistake draws on more than the site mentions.
		if len(e.Problems) > 0 {
			changes = append(changes, slicing.Change{Path: e.path})
		}
	}
	const mostRounds = 20
	for round := 0; ; round++ {
		l.spread = map[string]bool{}
		l.shielded = map[string]shield{}
		for _, change := range changes {
			l.invalidate(change, round < mostRounds)
		}
		for _, change := range forced {
			l.program.Readers(change, func(path slicing.Path) {
				l.invalidate(slicing.Change{Path: path}, round < mostRounds)
			})
			if site, _ := l.program.Site(change.Path); round == 0 {
				l.invalidate(slicing.Change{Path: site}, true)
			}
		}
		if err := l.evaluateDirty(); err != nil {
			return err
		}
		changes = nil
		if forced = l.exposed(); len(forced) == 0 {
			return nil
		}
	}
}

// exposed returns the shielded nodes that their readers no longer find as they were.
func (l *load) exposed() (changes []slicing.Change) {
	for _, old := range l.shielded {
		e := l.find(old.path)
		switch {
		case e == nil || e.stub == nil || !reflect.DeepEqual(e.stub, old.stub) || l.peeked[old.stub.Addr] > 0:
			changes = append(changes, slicing.Change{Path: old.path})
		case e.first != old.first:
			// Only who reads its whole group can tell.
			changes = append(changes, slicing.Change{Path: old.path[:len(old.path)-1], Shallow: true})
		}
	}
	return changes
}

// find returns the entry at a path, or nil.
func (s *Session) find(path slicing.Path) *entry {
	e := s.root
	for _, l := range path {
		if e == nil {
			return nil
		}
		e = e.kids[l]
	}
	return e
}

// holder returns the site that holds a path, or else the entry at the path, or nil.
func (s *Session) holder(path slicing.Path) *entry {
	e := s.root
	for _, l := range path {
		if e == nil || e.isSite {
			break
		}
		e = e.kids[l]
	}
	return e
}

// invalidate marks the sites that a change reaches.
func (l *load) invalidate(change slicing.Change, mayShield bool) {
	for queue := []slicing.Change{change}; len(queue) > 0; queue = queue[1:] {
		change := queue[0]
		region, isSite := l.program.Site(change.Path)
		old := l.holder(region)
		if old != nil && old.isSite {
			region = old.path
			isSite = true
		}
		// A plain struct that came, went or moved leaves its fields as they are.
		shallow := change.Shallow && !isSite
		if !isSite || !slices.Equal(region, change.Path) && len(region) > 0 {
			change.Shallow = shallow
		}
		id := fmt.Sprint(shallow, slicing.Key(region))
		if l.spread[id] {
			continue
		}
		l.spread[id] = true
		shielded := old != nil && old.stub != nil && mayShield && l.peeked[old.stub.Addr] == 0 &&
			l.given[old.stub.Addr].Keys == nil
		if shielded {
			l.shielded[id] = shield{region, old.stub, old.first}
		}
		if !shallow {
			l.renew(region)
		}
		if !shielded {
			l.program.Readers(slicing.Change{Path: region, Shallow: shallow}, func(path slicing.Path) {
				queue = append(queue, slicing.Change{Path: path})
			})
		}
	}
}

// renew replaces the outcomes at and beneath a path by the sites that are there now.
func (l *load) renew(path slicing.Path) {
	if old := l.find(path); old != nil {
		l.retire(old)
		if len(path) == 0 {
			l.root = &entry{}
		} else {
			delete(l.find(path[:len(path)-1]).kids, path[len(path)-1])
		}
	}
	l.program.Sites(path, func(site slicing.Path) {
		e := l.root
		for i, label := range site {
			if e.kids[label] == nil {
				if e.kids == nil {
					e.kids = map[outline.Label]*entry{}
				}
				e.kids[label] = &entry{path: site[: i+1 : i+1]}
			}
			if !e.dirty {
				e.dirty = true
				l.around = append(l.around, e)
			}
			e.ranked = false
			e = e.kids[label]
		}
		e.isSite = true
		if !l.program.IsLiteral(site) {
			e.dirty = true
			l.dirty = append(l.dirty, e)
		}
	})
}

func (l *load) retire(e *entry) {
	for _, kid := range e.kids {
		l.retire(kid)
	}
	for _, node := range e.Nodes {
		if !l.evaluated[e] {
			l.before[node.Addr] = node
		}
		if node.Kind == "resource" {
			l.resources--
		}
	}
	for a := range e.peeks {
		l.peeked[a]--
	}
	delete(l.evaluated, e)
	delete(l.noted, e)
	e.dirty = false
}

// rank finds in which round a site is evaluated: after the nodes that it mentions, so that stubs can stand for them.
func (l *load) rank(e *entry) {
	if e.ranked || !e.dirty {
		return
	}
	e.ranked = true
	e.level = 0
	follow := func(other *entry) {
		if other == nil || other == e {
			return
		}
		l.rank(other)
		e.declares = e.declares || other.declares || !other.isSite && !other.dirty
		if !other.dirty {
			return
		}
		level := other.level
		if other.isSite && other.declares && l.program.StandsAlone(other.path) {
			level++
		}
		e.level = max(e.level, level)
	}
	if !e.isSite {
		e.declares = true
		for _, kid := range e.kids {
			if kid.dirty {
				follow(kid)
			}
		}
		return
	}
	declares := l.program.Mentions(e.path, func(path slicing.Path) {
		if len(path) > 0 && path[len(path)-1].Kind == outline.Let || slices.ContainsFunc(path, isLet) {
			l.followLet(path, follow, 0)
		} else {
			follow(l.holder(path))
		}
	})
	e.declares = e.declares || declares
}

func isLet(l outline.Label) bool { return l.Kind == outline.Let }

// followLet follows what a let clause mentions, since the clause itself is never evaluated.
func (l *load) followLet(path slicing.Path, follow func(*entry), depth int) {
	const deepest = 8
	site, _ := l.program.Site(path)
	if e := l.find(site); e != nil && !slices.ContainsFunc(site, isLet) || depth > deepest {
		follow(e)
		return
	}
	follow(&entry{isSite: true, declares: true})
	l.program.Mentions(site, func(inner slicing.Path) { l.followLet(inner, follow, depth+1) })
}

func (l *load) evaluateDirty() error {
	sites := slices.DeleteFunc(l.dirty, func(e *entry) bool { return !e.dirty })
	l.dirty = nil
	for _, e := range sites {
		e.first = l.program.Position(e.path)
	}
	inOrder := func(a, b *entry) int {
		if order := outline.ComparePositions(a.first, b.first); order != 0 {
			return order
		}
		return slices.CompareFunc(a.path, b.path, compareLastFirst(a.path, b.path))
	}
	slices.SortFunc(sites, inOrder)
	for _, e := range sites {
		l.rank(e)
	}
	slices.SortStableFunc(sites, func(a, b *entry) int { return cmp.Compare(a.level, b.level) })
	for len(sites) > 0 {
		count := 1
		for count < len(sites) && sites[count].level == sites[0].level {
			count++
		}
		for level := sites[:count]; len(level) > 0; {
			level = l.evaluate(level, true)
			if l.resources > l.request.MaxNodes {
				return lang.TooManyNodes(l.request.MaxNodes)
			}
		}
		sites = sites[count:]
	}
	for _, e := range l.around {
		e.dirty = false
	}
	l.around = nil
	return nil
}

// compareLastFirst orders the sites of one loop by their keys, so that those of one entry share a build.
func compareLastFirst(a, b slicing.Path) func(x, y outline.Label) int {
	return func(x, y outline.Label) int {
		return cmp.Or(cmp.Compare(a[len(a)-1].Name, b[len(b)-1].Name), cmp.Compare(x.Name, y.Name))
	}
}

// evaluate builds one slice for the first few sites, and returns the rest.
// If gather is set, it also takes the outcomes of the other sites that the slice happens to hold.
func (l *load) evaluate(sites []*entry, gather bool) (rest []*entry) {
	var batch []*entry
	taken := map[*entry]bool{}
	take := func(e *entry) {
		if e.dirty && !taken[e] {
			taken[e] = true
			batch = append(batch, e)
		}
	}
	unstubbed := map[addr.Addr]bool{}
	run := l.newRun(unstubbed, func(e *entry) {
		if gather {
			take(e)
		}
	})
	for ; len(sites) > 0 && (len(batch) < batchSize || 4*len(batch) < run.Slice.Size() || !gather); sites = sites[1:] {
		if sites[0].dirty && !taken[sites[0]] {
			take(sites[0])
			run.Slice.Add(sites[0].path)
		}
	}
	if len(batch) == 0 {
		return sites
	}
	found := l.outline(run, batch)
	for len(batch) == 1 && run.IsVoid() {
		maps.Copy(unstubbed, run.Peeked)
		run = l.newRun(unstubbed, func(*entry) {})
		run.Slice.Add(batch[0].path)
		found = l.outline(run, batch)
	}
	if len(batch) > 1 && (found.Mixed || run.IsVoid()) {
		slices.SortStableFunc(batch, func(a, b *entry) int { return cmp.Compare(a.level, b.level) })
		l.evaluate(batch[:len(batch)/2], false)
		l.evaluate(batch[len(batch)/2:], false)
		return sites
	}
	shares := len(found.Shared) > len(l.delta.Shared)
	if shares {
		l.delta.Shared = found.Shared
	}
	for i, e := range batch {
		e.shares = shares
		e.peeks = run.Peeked
		for a := range e.peeks {
			l.peeked[a]++
		}
		l.record(e, found.Outcomes[i])
	}
	return sites
}

// newRun returns a run that has a stub for each node that can have one. It tells of the other sites that it takes in.
func (l *load) newRun(unstubbed map[addr.Addr]bool, included func(*entry)) *trace.Run {
	run := trace.NewRun(l.program, l.known)
	run.Slice.Stub = func(site slicing.Path) ast.Expr {
		e := l.find(site)
		if e == nil {
			return nil
		}
		if e.stub == nil || unstubbed[e.stub.Addr] {
			included(e)
			return nil
		}
		stub := *e.stub
		if value, ok := l.given[stub.Addr]; ok {
			stub.Value = outline.RespellNode(stub.Identity, value, &e.Nodes[0].Body)
			l.known[stub.Addr] = stub
		}
		return run.Stub(stub)
	}
	return run
}

// outline is Run.Outline, with a panic of CUE's as the mistake of the sites.
func (l *load) outline(run *trace.Run, batch []*entry) (found trace.Outline) {
	paths := make([]slicing.Path, len(batch))
	for i, e := range batch {
		paths[i] = e.path
	}
	defer func() {
		if cause := recover(); cause != nil {
			l.program.Recover()
			problem := lang.Diagnose(batch[0].first, "", "%s: %s", outline.Spell(paths[0]), failure(cause))
			outcome := trace.Outcome{Problems: []fault.Diagnostic{problem}}
			found = trace.Outline{Outcomes: slices.Repeat([]trace.Outcome{outcome}, len(batch)), Mixed: true}
		}
	}()
	return run.Outline(paths, l.delta.Shared)
}

func (l *load) record(e *entry, outcome trace.Outcome) {
	l.delta.Work.Declarations++
	l.evaluated[e] = true
	e.dirty = false
	e.Outcome = outcome
	e.declares = e.declares || len(outcome.Nodes) > 0
	if len(e.Shapes)+len(e.Problems)+len(e.Warnings) > 0 || e.Settings != nil {
		l.noted[e] = true
	}
	for _, node := range e.Nodes {
		if node.Kind == "resource" {
			l.resources++
		}
	}
	if len(e.Nodes) == 0 || len(e.Shapes) > 0 {
		return
	}
	node := e.Nodes[0]
	if slices.Equal(node.Path, e.path) && canStub(node.Kind) && node.Body.Kind == outline.Struct &&
		l.program.StandsAlone(e.path) {
		e.stub = &outline.Input{Identity: node.Identity, Written: slices.Sorted(slices.Values(node.Body.Keys))}
	}
}

// canStub reports whether the readers of a kind of node can do without its source.
func canStub(kind string) bool { return kind != "provider" && kind != "assertion" }
