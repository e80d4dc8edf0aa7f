package lang

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// Checker makes the value of one node conform to its schema. Its own messages never hold a value.
type Checker struct {
	Addr   addr.Addr
	Origin Origin
	// Problems collects what is wrong.
	Problems []fault.Diagnostic
}

// Origin is the source of the node being checked, as its front end knows it.
type Origin interface {
	// Position returns where the value at a path is written, or else the nearest value around it.
	Position(path []addr.Step) fault.Position
	// WordMismatch says in the language's terms that an unmarked value is not of a type, without showing the value.
	WordMismatch(v cty.Value, want cty.Type) string
}

// Fail notes a problem with the value at p.
func (c *Checker) Fail(p Place, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	// An assertion at the top of a file has no path.
	if path := c.Addr.Append(p.Path...); path != "" {
		message = string(path) + ": " + message
	}
	c.Problems = append(c.Problems, Diagnose(c.Origin.Position(p.Path), c.Addr, "%s", message))
}

// Mismatch notes that the unmarked value at p is not of the type wanted.
func (c *Checker) Mismatch(v cty.Value, want cty.Type, p Place) {
	c.Fail(p, "%s", c.Origin.WordMismatch(v, want))
}

// Place is a path within a node, and what is allowed there.
type Place struct {
	Path []addr.Step
	// Secret says that the path has entered a secret, whose keys it does not spell.
	Secret bool
	// Ephemeral says that the value is not stored.
	Ephemeral bool
}

// At returns the place of a top-level attribute.
func At(name string) Place { return Place{}.Field(name) }

// Field returns the place of a field within p.
func (p Place) Field(name string) Place { return p.Step(addr.Step{Label: name}) }

// Index returns the place of an element within p.
func (p Place) Index(i int) Place { return p.Step(addr.Step{Index: i, IsIndex: true}) }

// Step returns the place one step further. Within a secret, that is still the place of the secret.
func (p Place) Step(step addr.Step) Place {
	if !p.Secret {
		p.Path = append(slices.Clip(p.Path), step)
	}
	return p
}

// Within returns p for the content of a value that has those marks.
func (p Place) Within(marks cty.ValueMarks) Place {
	p.Secret = p.Secret || len(marks) > 0
	return p
}

// IsSensitive reports whether a path leads to, into or around an attribute that the schema calls secret.
// If db.password is one, so are the paths db, db.password and db.password.x, but not db.port.
func IsSensitive(b *schema.Block, path []addr.Step) bool {
	reaches := func(name string) bool { return len(path) == 0 || path[0].Label == name }
	for name, a := range b.Attributes {
		if reaches(name) && (a.Sensitive || a.WriteOnly || isSensitiveWithin(a.Nested, path)) {
			return true
		}
	}
	for name, nested := range b.Blocks {
		if reaches(name) && isSensitiveWithin(nested, path) {
			return true
		}
	}
	return false
}

// isSensitiveWithin is IsSensitive for a path that starts with the name of nested, which may be nil.
func isSensitiveWithin(nested *schema.Nested, path []addr.Step) bool {
	if nested == nil {
		return false
	}
	skip := 2 // The name, and an index or key.
	if nested.Nesting == schema.Single || nested.Nesting == schema.Group {
		skip = 1
	}
	return IsSensitive(nested.Block, path[min(skip, len(path)):])
}
