package evaluate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/expand"
	"github.com/plangate/plangate/engine/internal/lang/hcl/packed"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// This file answers what the worker asks of providers.

func schemaOf(providers []lang.Package, source string) (*schema.Provider, error) {
	i := slices.IndexFunc(providers, func(p lang.Package) bool { return p.Source == source })
	if i < 0 {
		return nil, fault.NewBug("the evaluator asks about %s, which is not installed", source)
	}
	return providers[i].Schema()
}

// typeOf returns nil if the provider has no such type.
func typeOf(provider *schema.Provider, id expand.TypeID) *schema.Type {
	if id.Kind == lang.Provider {
		return &schema.Type{Block: provider.Config}
	}
	return provider.Type(schema.Kind(id.Kind), id.Name)
}

func describe(providers []lang.Package, wanted []expand.TypeID) ([]expand.Schema, error) {
	const otherwise = "; the schema tool lists those it has"
	schemas := make([]expand.Schema, len(wanted))
	for i, id := range wanted {
		provider, err := schemaOf(providers, id.Source)
		if err != nil {
			return nil, err
		}
		described := &schemas[i]
		described.TypeID = id
		t := typeOf(provider, id)
		function := provider.Functions[id.Name]
		switch {
		case id.Kind == lang.Call && function != nil:
			described.JSON, err = json.Marshal(function)
		case id.Kind == lang.Call:
			described.Hint = cmp.Or(lang.DidYouMean(id.Name, slices.Collect(maps.Keys(provider.Functions))), otherwise)
		case t != nil:
			described.JSON, err = json.Marshal(t)
		default:
			described.Hint = cmp.Or(lang.DidYouMean(id.Name, provider.Names(schema.Kind(id.Kind))), otherwise)
		}
		if err != nil {
			return nil, fmt.Errorf("encoding the schema of %s: %w", id.Name, err)
		}
	}
	return schemas, nil
}

func occasionOf(ctx context.Context) expand.Occasion {
	occasion := lang.OccasionOf(ctx)
	return expand.Occasion{PlanTime: occasion.PlanTime, Applying: occasion.Applying, CanCall: occasion.Call != nil}
}

// mostCalls bounds the calls of providers' functions in one evaluation, which the worker's deadline does not cover.
const mostCalls = 100_000

// answer makes the calls that the worker wants. A function's own error is an answer too, which try() may catch.
func answer(ctx context.Context, occasion *expand.Occasion, wanted []expand.Call) error {
	if len(occasion.Answers)+len(wanted) > mostCalls {
		return fault.New(fault.LimitExceeded, "Look for a loop that grows without bound.",
			"the evaluation calls providers' functions more than %d times", mostCalls)
	}
	call := lang.OccasionOf(ctx).Call
	for _, c := range wanted {
		result, err := call(ctx, c.Source, c.Name, packed.Value([]byte(c.Args)).AsValueSlice())
		switch {
		case err == nil:
			occasion.Answers = append(occasion.Answers, expand.Answer{Call: c, Result: packed.Append(nil, result)})
		case ctx.Err() != nil:
			return ctx.Err()
		case fault.Is(err, fault.Forbidden) || fault.Is(err, fault.Interrupted) || fault.Is(err, fault.LimitExceeded):
			return err
		default:
			occasion.Answers = append(occasion.Answers, expand.Answer{Call: c, Error: err.Error()})
		}
	}
	return nil
}
