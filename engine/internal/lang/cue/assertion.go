package cue

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
)

// assertion checks the constraints whose inputs are known. The others wait for a later plan.
func (ev *evaluation) assertion(n *Node) Config {
	c := &checker{addr: recipeOf(n).subject, pos: n.Pos, source: &recipeOf(n).body, schema: &schema.Block{}}
	for i := range c.source.Items {
		ev.fill(c, &c.source.Items[i], cty.DynamicPseudoType, place{})
	}
	if len(c.problems) == 0 {
		return Config{Value: cty.EmptyObjectVal}
	}
	for i := range c.problems {
		c.problems[i].Message = strings.TrimPrefix(c.problems[i].Message, ": ") // One at the top of a file has no path.
	}
	return Config{Diagnostics: c.problems}
}
