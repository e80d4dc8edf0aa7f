package lang

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

func versionOf(name, version int) *Node {
	return &Node{Addr: addr.Addr(fmt.Sprint("n", name)), Kind: Resource, From: addr.Addr(fmt.Sprint("v", version))}
}

func graphOf(size int) *Graph {
	var nodes []*Node
	for name := range size {
		nodes = append(nodes, versionOf(name, 0))
	}
	return new(Graph).Edit(nodes, nil)
}

func TestSinceIsExactAcrossEvaluators(t *testing.T) {
	const size = 12
	random := rand.New(rand.NewPCG(1, 2))
	families := [][]*Graph{{graphOf(size)}, {graphOf(size)}, {graphOf(size)}}
	anyGraph := func() *Graph {
		graphs := families[random.IntN(len(families))]
		return graphs[max(0, len(graphs)-1-random.IntN(historyLength+10))]
	}
	for range 1000 {
		i := random.IntN(len(families))
		last := families[i][len(families[i])-1]
		node := versionOf(random.IntN(size), random.IntN(3))
		if random.IntN(4) == 0 {
			families[i] = append(families[i], last.Edit(nil, []addr.Addr{node.Addr}))
		} else {
			families[i] = append(families[i], last.Edit([]*Node{node}, nil))
		}

		a, b := anyGraph(), anyGraph()
		withoutHistory := &Graph{Nodes: a.Nodes}
		if got, want := a.Since(b), withoutHistory.Since(b); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestComparingTwoEvaluatorsAgainCostsOnlyTheirEdits(t *testing.T) {
	root, proposal := graphOf(1000), graphOf(1000)
	proposal.Since(root)
	for i := 1; i < 3*historyLength; i++ {
		root = root.Edit([]*Node{versionOf(1, i)}, nil)
		proposal = proposal.Edit([]*Node{versionOf(2, i)}, nil)
		if looked, known := root.history.mayDiffer(proposal.history); !known || len(looked) > 4 {
			t.Fatalf("edit %d: known is %v, with %d nodes to compare", i, known, len(looked))
		}
		root.Since(proposal)
	}
}
