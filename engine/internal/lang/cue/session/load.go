package session

import (
	"encoding/gob"
	"fmt"
	"reflect"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// load is one call of Load.
type load struct {
	*Session
	request *outline.LoadRequest
	delta   *outline.Delta
	// known is request.Given, as a run takes it.
	known map[addr.Addr]outline.Input
	// nodes takes those of each build, and removed holds those that no later outcome has again.
	nodes   *gob.Encoder
	removed map[addr.Addr]bool

	// dirty lists the sites to evaluate, and spread the paths whose readers are among them.
	dirty  []*entry
	spread map[string]bool
	// around lists the structs that hold those sites.
	around []*entry
	// shielded holds the nodes whose readers are left alone, as long as the node stays what it was.
	shielded map[string]shield
}

// shield is what the readers of a node last saw of it.
type shield struct {
	path  slicing.Path
	stub  *outline.Input
	first fault.Position
}

// run evaluates what the changes reach, in rounds. Take p: #Port & {max: 9}, and a thousand files that read p.
// An edit of max makes p dirty, but shields its readers: all that they saw of p was its stub. Only if the stub
// turns out to differ, as it does when p gets another type, does the next round evaluate them.
func (l *load) run() error {
	changes := l.program.Changes
	l.program.Changes = nil
	l.known = map[addr.Addr]outline.Input{}
	for a, value := range l.request.Given {
		l.known[a] = outline.Input{Value: value}
	}
	// The readers of a forced change are evaluated, whatever becomes of the site itself.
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

// holder returns the site that holds a path, or else the entry at the path, or nil.
func (s *Session) holder(path slicing.Path) *entry {
	e := s.root
	for i := 0; i < len(path) && e != nil && !e.isSite; i++ {
		e = e.kids[path[i]]
	}
	return e
}

// find returns the entry at a path, or nil.
func (s *Session) find(path slicing.Path) *entry {
	if e := s.holder(path); e != nil && len(e.path) == len(path) {
		return e
	}
	return nil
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

// retire takes the outcomes at and beneath an entry out of the session's counts.
func (l *load) retire(e *entry) {
	for _, kid := range e.kids {
		l.retire(kid)
	}
	for _, a := range e.addrs {
		l.removed[a] = true
	}
	l.resources -= e.resources
	for a := range e.peeks {
		l.peeked[a]--
	}
	delete(l.noted, e)
	e.dirty = false
}
