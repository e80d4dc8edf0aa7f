package gate

import (
	"fmt"
	"regexp"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/source"
)

// Unchecked says why the proposal may do more than the two graphs show, or returns "" if it cannot.
//
// The limits on a proposal compare one evaluation before with one after. That covers every later
// evaluation only if the .cue files alone decide which nodes exist and how they are written. An edit
// to any value can reach a branch that is not taken now, so it does not matter which file has the branch.
func (p Proposal) Unchecked(current, proposed *source.Snapshot) string {
	if p.Current == nil {
		return "the root does not evaluate without the proposed files"
	}
	if p.Proposed == nil {
		return "the root does not evaluate with the proposed files"
	}
	for _, snapshot := range []*source.Snapshot{proposed, current} {
		for _, file := range snapshot.Files {
			if name, line := outsideInput(file); name != "" {
				return fmt.Sprintf("the source depends on @%s (%s:%d)", name, snapshot.Rel(file.Path), line)
			}
		}
	}
	for _, graph := range []*lang.Graph{p.Proposed, p.Current} {
		if len(graph.Shapes) > 0 {
			at := graph.Shapes[0].Pos
			return fmt.Sprintf("which nodes exist depends on the values of others (%s:%d)", at.File, at.Line)
		}
	}
	return ""
}

// inputAttribute matches the attributes through which a tag or another file enters the source.
var inputAttribute = regexp.MustCompile(`@(tag|if|embed)\b`)

// outsideInput returns the name and line of the first such attribute in a file, or "".
func outsideInput(file source.File) (name string, line int) {
	if !strings.HasSuffix(file.Path, ".cue") {
		return "", 0
	}
	mention := inputAttribute.FindSubmatch(file.Data)
	if mention == nil {
		return "", 0
	}
	syntax, err := parser.ParseFile(file.Path, file.Data)
	if err != nil {
		return string(mention[1]), 1 // Nothing shows that it is only in a comment or a string.
	}
	ast.Walk(syntax, func(node ast.Node) bool {
		if attribute, ok := node.(*ast.Attribute); ok && name == "" {
			if match := inputAttribute.FindStringSubmatch(attribute.Text); match != nil {
				name, line = match[1], attribute.Pos().Line()
			}
		}
		return name == ""
	}, nil)
	return name, line
}
