package expand

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
)

// mention is a declaration that an expression names, in a branch that is taken or not.
type mention struct {
	key string
	// output is the name of the output, if the declaration is a module call and only one output is named.
	output string
}

// mentionsIn returns the declarations of the module that some expressions name. It skips those that are nil.
func (in *instance) mentionsIn(expressions ...*term.Expr) []mention {
	collector := &mentionCollector{scope: in.sketchOf(config.Repetition{})}
	for _, e := range expressions {
		if e != nil {
			term.Bind(e, collector)
		}
	}
	return collector.found
}

// mentionCollector is a scope that notes each reference, and resolves none.
type mentionCollector struct {
	*scope
	found []mention
}

// Resolve implements term.Scope.
func (c *mentionCollector) Resolve(ref term.Reference) (*term.Term, []term.Step) {
	if m := mentionOf(ref); c.in.declares(m.key) {
		c.found = append(c.found, m)
	}
	return term.Unknown(), nil
}

// mentionOf takes module.m.x and module.m["a"].x for the output x, and module.m[each.key].x for the whole module.
func mentionOf(ref term.Reference) mention {
	if len(ref.Steps) == 0 {
		return mention{}
	}
	name, rest := ref.Steps[0].Name, ref.Steps[1:]
	switch ref.Root {
	case "var":
		return mention{key: "variable." + name}
	case "local":
		return mention{key: "local." + name}
	case "module":
		if len(rest) > 0 && rest[0].Key != nil && !rest[0].IsComputed {
			rest = rest[1:]
		}
		if len(rest) > 0 && rest[0].Key == nil {
			return mention{key: "module." + name, output: rest[0].Name}
		}
		return mention{key: "module." + name}
	}
	key, _, _ := resourceKey(ref)
	return mention{key: key}
}

// expressionsOf returns those of a declaration, some of them nil. A call's arguments count as its variables'.
func (in *instance) expressionsOf(declaration config.Declaration) []*term.Expr {
	switch d := declaration.(type) {
	case *config.Local:
		return []*term.Expr{d.Value}
	case *config.Variable:
		return expressionsOfConditions(d.Validations)
	case *config.Output:
		return slices.Concat([]*term.Expr{d.Value}, d.DependsOn, expressionsOfConditions(d.Preconditions))
	case *config.Call:
		return slices.Concat([]*term.Expr{d.Count, d.ForEach, d.Enabled}, d.DependsOn)
	case *config.Resource:
		found := slices.Concat([]*term.Expr{d.Count, d.ForEach, d.Enabled}, d.DependsOn, d.Triggers,
			expressionsOfConditions(d.Preconditions), expressionsOfConditions(d.Postconditions))
		if t, _ := in.typeOf(d, nil); t != nil {
			arguments, _ := d.Body.Arguments(t.Block) // The block itself reports their mistakes.
			for _, argument := range arguments {
				found = append(found, argument.Value)
			}
		}
		return found
	}
	return nil
}

func expressionsOfConditions(conditions []config.Condition) []*term.Expr {
	var found []*term.Expr
	for _, condition := range conditions {
		found = append(found, condition.Test, condition.Message)
	}
	return found
}
