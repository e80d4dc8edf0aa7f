package cue

import (
	"fmt"
	"regexp"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// inputAttribute matches the attributes through which a tag or another file enters the source.
var inputAttribute = regexp.MustCompile(`@(tag|if|embed)\b`)

// findOutsideInput names the first such attribute in the source, or returns "". It does not matter whether
// a node reads it now: an edit to any value can reach a branch that is not taken.
func findOutsideInput(source *snapshot.Snapshot) string {
	for _, file := range source.Files {
		if name, line := firstInputAttribute(file); name != "" {
			return fmt.Sprintf("the source depends on @%s (%s:%d)", name, source.Rel(file.Path), line)
		}
	}
	return ""
}

func firstInputAttribute(file snapshot.File) (name string, line int) {
	if !(Language{}).IsSource(file.Path) {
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
				name = match[1]
				line = attribute.Pos().Line()
			}
		}
		return name == ""
	}, nil)
	return name, line
}
