package lang

import "fmt"

// OutsideInput says what, besides the source files, can bear on the edits that lead from another graph to this one,
// such as "what the edits do depends on @tag (main.cue:3)". It returns "" only if the front end has declared that
// nothing can, so a front end that says nothing fails closed.
func (g *Graph) OutsideInput(before *Graph) string {
	if g.FindOutsideInput == nil {
		return "nothing shows that the source files alone decide the specification"
	}
	return g.FindOutsideInput(before, g)
}

// Doubt is what OutsideInput says of a shape that can bear on the edits.
func (s Shape) Doubt() string {
	return fmt.Sprintf("which nodes exist depends on the values of others (%s:%d)", s.Pos.File, s.Pos.Line)
}
