package expand

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// evaluateOutput evaluates an output of the root, which must say so if it is sensitive.
//
// plangate takes more for secret than OpenTofu does: if a bucket's name is sensitive, so is the ARN that repeats it.
// An output of that ARN is valid in OpenTofu, so it is not refused. Its value stays secret all the same.
func (s *Session) evaluateOutput(n *node, output rootOutput, run *term.Run) Result {
	result := output.evaluate(n, run.Value)
	if len(result.Diagnostics) == 0 {
		return result
	}
	asInOpenTofu := &term.Run{
		Functions: run.Functions,
		Applying:  run.Applying,
		Input: func(reference lang.Reference) (cty.Value, bool) {
			v, given := run.Input(reference)
			if !given {
				return v, false
			}
			return s.withoutEchoes(reference, v), true
		},
	}
	if len(output.evaluate(n, asInOpenTofu.Value).Diagnostics) > 0 {
		return result
	}
	output.mayBeSecret = true
	return output.evaluate(n, run.Value)
}

// withoutEchoes unmarks the attributes that neither the schema nor the configuration can have made sensitive.
func (s *Session) withoutEchoes(reference lang.Reference, v cty.Value) cty.Value {
	source, isObject := s.graph.nodes[reference.Addr].content.(*object)
	if !isObject {
		return values.Plain(v)
	}
	attribute := func(name string, v cty.Value) cty.Value {
		isSet := slices.ContainsFunc(source.arguments, func(a *config.Argument) bool { return a.Name == name })
		if isSet || lang.IsSensitive(source.schema, []addr.Step{{Label: name}}) {
			return v
		}
		return values.Plain(v)
	}
	switch {
	case reference.Attribute != "":
		return attribute(reference.Attribute, v)
	case v.IsMarked():
		return v
	}
	return values.MapElements(v, attribute)
}
