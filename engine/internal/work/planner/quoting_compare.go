package planner

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/excerpt"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
)

// mostRemovals is how many removed nodes can each have their declarations quoted. More would only repeat their names.
const mostRemovals = 10

// compare finds how the source of each node differs from what it was last applied with.
func (q *quoter) compare(ctx context.Context) error {
	stored, err := q.findEdits(ctx)
	if err != nil {
		return err
	}
	found, err := q.secretsIn(ctx, slices.Collect(maps.Values(stored)))
	if err != nil {
		return err
	}
	compared := map[excerpt.Edit]*excerpt.Difference{}
	var inOrder []*excerpt.Difference
	nodes := map[*excerpt.Difference][]string{}
	for _, n := range q.nodes {
		for _, edit := range n.edits {
			text, isStored := stored[edit.Was.ID]
			if edit.Was.ID != "" && !isStored {
				edit.Was = snapshot.Quote{} // Another apply has just dropped it.
			}
			d := compared[edit]
			if d == nil {
				d = q.reader.Compare(edit, text, found.Scrub)
				compared[edit] = d
				inOrder = append(inOrder, d)
			}
			if d.Diff != "" {
				n.differences = append(n.differences, d)
			}
		}
		for _, d := range n.differences {
			if !d.Repeats(n.differences) && (d.Path != excerpt.OperandsPath || (n.node != nil && q.hidden(n) != nil)) {
				nodes[d] = append(nodes[d], n.shownAddr())
			}
		}
	}
	q.noteSources(inOrder, nodes)
	return nil
}

func (n *quotedNode) shownAddr() string {
	if n.change == nil {
		return string(n.addr)
	}
	return string(n.change.ShownAddr())
}

// recordAddr returns where the node's origin is stored.
func (n *quotedNode) recordAddr() addr.Addr {
	if n.change == nil {
		return n.addr
	}
	return n.change.RecordAddr()
}

// findEdits gives each node its edits, and returns the old texts of those.
func (q *quoter) findEdits(ctx context.Context) (texts map[string]string, err error) {
	var addrs []addr.Addr
	removals := 0
	for _, n := range q.nodes {
		addrs = append(addrs, n.recordAddr())
		if n.node == nil {
			removals++
		}
	}
	var origins map[addr.Addr]snapshot.NodeOrigin
	err = q.Quoting.Store.View(ctx, func(tx *state.Tx) (err error) {
		origins, err = tx.Origins(addrs)
		return err
	})
	if err != nil {
		return nil, err
	}
	unapplied := map[string]bool{}
	for _, n := range q.nodes {
		var before snapshot.NodeOrigin
		before, n.wasApplied = origins[n.recordAddr()]
		switch {
		case n.node == nil:
			n.edits = q.removedEdits(before, removals <= mostRemovals)
		case !n.wasApplied:
			n.edits = q.newEdits(n)
			for _, edit := range n.edits {
				unapplied[q.reader.Quote(edit.Is).Key()] = true
			}
		case before.Fingerprint != q.made.Origins[n.addr].Fingerprint:
			// With the same fingerprint, whatever was edited in a declaration that it shares is about other nodes.
			n.edits = q.reader.Edits(n.source, before.Quotes)
		}
	}
	err = q.Quoting.Store.View(ctx, func(tx *state.Tx) error {
		latest, err := tx.LatestQuotes(slices.Collect(maps.Keys(unapplied)))
		if err != nil {
			return err
		}
		texts, err = tx.QuotedTexts(q.settleEdits(latest))
		return err
	})
	return texts, err
}

// removedEdits compares the declarations that a node had with what is left of them, such as a table that lacks its row.
func (q *quoter) removedEdits(before snapshot.NodeOrigin, withGone bool) (edits []excerpt.Edit) {
	for _, was := range before.Quotes {
		is := q.reader.Current(was)
		isGone := is == excerpt.Piece{}
		if (isGone && withGone && was.Name != "") || (!isGone && q.reader.Quote(is).ID != was.ID) {
			edits = append(edits, excerpt.Edit{Was: was, Is: is})
		}
	}
	return edits
}

// newEdits returns the declarations of a node that was never applied, as far as they may decide a hidden value and
// nothing else shows them. Its attributes stand for the declaration that it stands in.
func (q *quoter) newEdits(n *quotedNode) (edits []excerpt.Edit) {
	var expressions []excerpt.Expression
	for _, attribute := range q.hidden(n) {
		expressions = append(expressions, n.source.Expression(attribute))
	}
	if expressions == nil {
		return nil
	}
	for _, declaration := range n.source.Declarations {
		shown := slices.ContainsFunc(expressions, func(e excerpt.Expression) bool { return e.Quotes(declaration) })
		decides := slices.ContainsFunc(expressions, func(e excerpt.Expression) bool { return e.MayDrawOn(declaration) })
		if !shown && decides {
			edits = append(edits, excerpt.Edit{Is: declaration})
		}
	}
	return edits
}

// settleEdits compares the declarations of nodes that were never applied with the versions that other nodes were.
// It returns the ids of all the old texts that are needed.
func (q *quoter) settleEdits(latest map[string]snapshot.Quote) []string {
	ids := map[string]bool{}
	for _, n := range q.nodes {
		for i, edit := range n.edits {
			if !n.wasApplied && n.node != nil {
				n.edits[i].Was = latest[q.reader.Quote(edit.Is).Key()]
			}
			ids[n.edits[i].Was.ID] = true
		}
	}
	delete(ids, "")
	return slices.Collect(maps.Keys(ids))
}

// noteSources lists the differences. One stands for all that make the same edit, as when a word is replaced in every
// resource of a file. Those that the plan's proposed files show anyway are left out.
func (q *quoter) noteSources(differences []*excerpt.Difference, nodes map[*excerpt.Difference][]string) {
	proposed := map[[2]string]bool{}
	for _, edit := range q.Edits {
		for line := range strings.SplitSeq(edit.Diff, "\n") {
			proposed[[2]string{edit.Path, line}] = true
		}
	}
	index := map[string]int{}
	for _, d := range differences {
		isNew := func(line string) bool { return !proposed[[2]string{d.Path, line}] }
		if nodes[d] == nil || !slices.ContainsFunc(d.Changed, isNew) {
			continue
		}
		key := d.Path + "\n" + strings.Join(d.Changed, "\n")
		at, seen := index[key]
		if !seen {
			at = len(q.made.Sources)
			index[key] = at
			q.made.Sources = append(q.made.Sources, report.SourceChange{Path: d.Path, Diff: d.Diff})
		}
		q.made.Sources[at].Nodes = append(q.made.Sources[at].Nodes, nodes[d]...)
	}
	for i, source := range q.made.Sources {
		slices.Sort(source.Nodes)
		q.made.Sources[i].Nodes = slices.Compact(source.Nodes)
	}
	slices.SortStableFunc(q.made.Sources, func(a, b report.SourceChange) int { return cmp.Compare(a.Path, b.Path) })
}
