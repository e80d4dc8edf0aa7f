package objchange

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
)

// Problem is one way in which a provider's answer breaks the contract. It holds no value:
// Path enters neither a set nor a sensitive attribute.
type Problem struct {
	Path    cty.Path
	Message string
}

// String gives the path and the message.
func (p Problem) String() string {
	if len(p.Path) == 0 {
		return p.Message
	}
	return PathString(p.Path) + ": " + p.Message
}

// checker collects the problems of one object.
type checker struct {
	root     *schema.Block
	problems []Problem
}

func (c *checker) report(path cty.Path, message string) {
	problem := Problem{Path: path, Message: message}
	problem.Path, _ = cutAt(c.root, problem.Path, func(a *schema.Attribute) bool { return a.Sensitive })
	repeats := func(p Problem) bool { return p.Message == problem.Message && p.Path.Equals(problem.Path) }
	if !slices.ContainsFunc(c.problems, repeats) {
		c.problems = append(c.problems, problem)
	}
}

// CheckPlanned checks a provider's plan. A configured attribute must be planned as its configured or
// its prior value, an unset one may have a value only if it is computed, a write-only one must be null,
// and nested objects must be the configured ones.
func CheckPlanned(block *schema.Block, prior, config, planned cty.Value) []Problem {
	c := &checker{root: block}
	storable := NullWriteOnly(block, planned)
	for _, difference := range CheckCompatible(block, storable, planned) {
		c.report(difference.Path, "is write-only, but was planned with a value")
	}
	c.plannedObject(block, prior, NullWriteOnly(block, config), storable, nil)
	return c.problems
}

// bothPresent reports a difference in being null or unknown, and whether there are parts to compare.
func (c *checker) bothPresent(config, planned cty.Value, path cty.Path) bool {
	switch {
	case !config.IsKnown() && planned.IsKnown():
		c.report(path, "is unknown in the configuration, but was planned as known")
	case config.IsKnown() && !planned.IsKnown():
		c.report(path, "is known in the configuration, but was planned as unknown")
	case config.IsNull() && !planned.IsNull():
		c.report(path, "is not configured, but was planned")
	case !config.IsNull() && planned.IsNull():
		c.report(path, "is configured, but was planned as null")
	}
	return present(config) && present(planned)
}

func (c *checker) plannedObject(block *schema.Block, prior, config, planned cty.Value, path cty.Path) {
	if !c.bothPresent(config, planned, path) {
		return
	}
	for _, name := range sortedKeys(block.Attributes) {
		a := block.Attributes[name]
		before := attribute(prior, name, a.ImpliedType())
		c.plannedAttribute(a, before, config.GetAttr(name), planned.GetAttr(name), path.GetAttr(name))
	}
	for _, name := range sortedKeys(block.Blocks) {
		n := block.Blocks[name]
		before := attribute(prior, name, n.BlockType())
		c.plannedNested(n, before, config.GetAttr(name), planned.GetAttr(name), path.GetAttr(name))
	}
}

func (c *checker) plannedAttribute(a *schema.Attribute, prior, config, planned cty.Value, path cty.Path) {
	switch {
	case same(planned, config):
	case a.Computed && (config.IsNull() || !a.Optional):
	case config.IsNull():
		c.report(path, "is neither configured nor computed, but was planned with a value")
	case !prior.IsNull() && same(planned, prior):
		// The provider says that the configured value means the same as the prior one.
	case a.Nested != nil:
		c.plannedNested(a.Nested, prior, config, planned, path)
	default:
		c.report(path, "was planned as neither its configured nor its prior value")
	}
}

func (c *checker) plannedNested(n *schema.Nested, prior, config, planned cty.Value, path cty.Path) {
	switch {
	case isSingle(n):
		c.plannedObject(n.Block, prior, config, planned, path)
	case !c.bothPresent(config, planned, path):
	case !sameShape(config.Type(), planned.Type()):
		c.report(path, "was planned with another type than it is configured with")
	case n.Nesting == schema.Set:
		c.plannedSet(config, planned, path)
	case config.LengthInt() != planned.LengthInt():
		c.report(path, wrongCount)
	default:
		for key, object := range config.Elements() {
			c.plannedObject(n.Block, counterpart(prior, key), object, counterpart(planned, key), path.Index(key))
		}
	}
}

const wrongCount = "was planned with another number of elements than is configured"

// plannedSet can check little, because nothing says which planned element stands for which configured one.
func (c *checker) plannedSet(config, planned cty.Value, path cty.Path) {
	unknown := func(v cty.Value) bool { return !v.IsKnown() }
	switch {
	case slices.ContainsFunc(planned.AsValueSlice(), unknown) && !slices.ContainsFunc(config.AsValueSlice(), unknown):
		c.report(path, "was planned with an element that is unknown as a whole")
	case planned.LengthInt() > config.LengthInt(), planned.LengthInt() == 0 && config.LengthInt() > 0:
		// Fewer may be right: elements merge when a default makes them equal.
		c.report(path, wrongCount)
	}
}
