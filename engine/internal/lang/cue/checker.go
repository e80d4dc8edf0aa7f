package cue

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// checker is a lang.Checker of a value that comes from an outline.
type checker struct {
	lang.Checker
	pos    fault.Position
	source *outline.Value
	schema *schema.Block
	// secret says that the whole node is a secret.
	secret bool
	// lists and result are those of the node being filled in.
	lists  []*readList
	result *outline.Value
}

func newChecker(a addr.Addr, pos fault.Position, source *outline.Value) *checker {
	c := &checker{pos: pos, source: source}
	c.Checker = lang.Checker{Addr: a, Origin: c}
	return c
}

// Position follows a path through the outline as far as it goes.
func (c *checker) Position(path []addr.Step) fault.Position {
	pos := c.pos
	v := c.source
	for _, step := range path {
		inner, ok := v.Step(step)
		if !ok {
			break
		}
		v = inner
		if v.Pos.Line > 0 {
			pos = v.Pos
		}
	}
	return pos
}

// WordMismatch names both types, and says how to write the one wanted where that is plain.
func (*checker) WordMismatch(v cty.Value, want cty.Type) string {
	have := describe(v)
	wanted := describeType(want)
	if have == wanted {
		have = "a " + v.Type().FriendlyName()
		wanted = "a " + want.FriendlyName()
	}
	hint := ""
	switch {
	case want == cty.String && v.Type().IsPrimitiveType():
		hint = `; write "\(...)" to make a string of it`
	case lang.IsSequence(want) && lang.IsKeyed(v.Type()):
		hint = "; write [{...}]"
	}
	return fmt.Sprintf("must be %s, but is %s%s", wanted, have, hint)
}

// invalid reports an error of CUE's, which may quote values, and so is withheld where one may be a secret.
func (c *checker) invalid(v *outline.Value, p lang.Place) {
	if v.Plain || !p.Secret && !c.secret && !lang.IsSensitive(c.schema, p.Path) {
		c.Fail(p, "%s", v.Text)
	} else {
		c.Fail(p, "does not evaluate; the reason is withheld because it involves a secret")
	}
	if v.Pos.Line > 0 {
		last := len(c.Problems) - 1
		c.Problems[last] = movedTo(c.Problems[last], v.Pos, v.Related)
	}
}

// describe names the type of an unmarked value as a specification would.
func describe(v cty.Value) string {
	if v.IsNull() {
		return "null"
	}
	return describeType(v.Type())
}

func describeType(t cty.Type) string {
	switch {
	case lang.IsKeyed(t):
		return "a struct"
	case lang.IsSequence(t):
		return "a list"
	}
	return "a " + t.FriendlyName()
}
