package render

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/plangate/plangate/engine"
)

// Mermaid refuses a diagram of more than 500 edges or 50,000 characters.
const mostNodes, mostEdges = 150, 450

const mermaidClasses = `  classDef create fill:#dafbe1,stroke:#1a7f37,color:#000
  classDef update fill:#fff8c5,stroke:#9a6700,color:#000
  classDef replace fill:#ffebe9,stroke:#cf222e,color:#000
  classDef delete fill:#ffcecb,stroke:#cf222e,color:#000
`

// Mermaid draws a plan's changes and the resources that depend on them, as a flowchart.
func Mermaid(doc *engine.Document) string {
	resources, _ := splitOutputs(doc.Changes)
	graph := reachOf(resources)
	var nodes, edges strings.Builder
	ids := map[string]int{}
	edgeCount := 0
	edgesCut := 0
	place := func(addr string) int {
		if ids[addr] == 0 {
			ids[addr] = len(ids) + 1
			if ids[addr] <= mostNodes {
				nodes.WriteString(mermaidNode(ids[addr], addr, graph))
			}
		}
		return ids[addr]
	}
	for _, c := range resources {
		from := place(c.Addr)
		for _, dependent := range c.Dependents {
			if to := place(dependent); max(from, to) <= mostNodes && edgeCount < mostEdges {
				fmt.Fprintf(&edges, "  n%d --> n%d\n", from, to)
				edgeCount++
			} else {
				edgesCut++
			}
		}
	}
	if nodesCut := max(len(ids)-mostNodes, 0); nodesCut+edgesCut > 0 {
		fmt.Fprintf(&nodes, "  more[\"not drawn: %s, %s\"]\n", Count(nodesCut, "resource"), Count(edgesCut, "edge"))
	}
	return "flowchart LR\n" + nodes.String() + edges.String() + mermaidClasses
}

func mermaidNode(id int, addr string, graph reach) string {
	class := ""
	switch action := graph.changes[addr].Action; action {
	case engine.ActionCreate, engine.ActionUpdate, engine.ActionReplace, engine.ActionDelete:
		class = ":::" + string(action)
	default:
	}
	label := mermaidText(clip(addr, lineWidth)) + ": " + mermaidText(graph.action(addr))
	return fmt.Sprintf("  n%d[\"%s\"]%s\n", id, label, class)
}

// mermaidText writes all but letters, digits and a few harmless marks as character codes.
func mermaidText(label string) string {
	var out strings.Builder
	for _, r := range Escape(label) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ._-", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
