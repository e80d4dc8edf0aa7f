package expand

import (
	"cmp"
	"maps"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/functions"
)

// builtIns is what every expression can use. It lasts as long as the session: a change to it makes a Fresh request.
type builtIns struct {
	env            functions.Env
	keepSecrets    bool
	cwd, workspace string
	// static holds the functions as they are when nothing is known of a plan, and latest as they were last asked for.
	static, latest map[string]function.Function
}

func newBuiltIns(files functions.Files, request *LoadRequest) builtIns {
	system := request.System
	b := builtIns{
		env:         functions.Env{Files: files, Dir: system[lang.SystemRoot], Home: system[lang.SystemHome]},
		keepSecrets: request.KeepSecrets,
		cwd:         cmp.Or(system[lang.SystemRoot], "."),
		workspace:   cmp.Or(system[lang.SystemWorkspace], "default"),
	}
	b.static = b.on(time.Time{}, false)
	return b
}

// on returns the functions for an occasion.
func (b *builtIns) on(planTime time.Time, applying bool) map[string]function.Function {
	if b.latest != nil && b.env.PlanTime.Equal(planTime) && b.env.Applying == applying {
		return b.latest
	}
	b.env.PlanTime = planTime
	b.env.Applying = applying
	env := b.env
	var replaced map[string]function.Function
	if b.keepSecrets {
		replaced = map[string]function.Function{"nonsensitive": unchanged, "core::nonsensitive": unchanged}
		env.InTemplates = func() map[string]function.Function { return replaced }
	}
	b.latest = functions.Table(env)
	maps.Copy(b.latest, replaced)
	return b.latest
}

var unchanged = function.New(&function.Spec{
	Params: []function.Parameter{{
		Name: "value", Type: cty.DynamicPseudoType,
		AllowNull: true, AllowUnknown: true, AllowMarked: true, AllowDynamicType: true,
	}},
	Type: func(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil },
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return args[0], nil },
})
