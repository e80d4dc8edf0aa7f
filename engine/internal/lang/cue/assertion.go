package cue

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// assertion checks the constraints whose inputs are known. The others wait for a later plan.
func (ev *evaluation) assertion(n *lang.Node) lang.Config {
	c := newChecker(recipeOf(n).subject, n.Pos, &recipeOf(n).body)
	c.schema = &schema.Block{}
	for i := range c.source.Items {
		ev.fill(c, &c.source.Items[i], cty.DynamicPseudoType, lang.Place{})
	}
	if len(c.Problems) == 0 {
		return lang.Config{Value: cty.EmptyObjectVal}
	}
	return lang.Config{Diagnostics: c.Problems}
}
