package lang

import "fmt"

// OutsideInput says what, besides the source files, decides which nodes exist and how they are written,
// such as "the source depends on @tag (main.cue:3)". It returns "" only if the front end has declared
// that nothing does, so a front end that says nothing fails closed.
func (g *Graph) OutsideInput() string {
	if g.FindOutsideInput == nil {
		return "nothing shows that the source files alone decide the specification"
	}
	if reason := g.FindOutsideInput(); reason != "" {
		return reason
	}
	if len(g.Shapes) > 0 {
		at := g.Shapes[0].Pos
		return fmt.Sprintf("which nodes exist depends on the values of others (%s:%d)", at.File, at.Line)
	}
	return ""
}
