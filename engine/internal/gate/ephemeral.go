package gate

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
)

// No plan keeps the value of an ephemeral variable. It keeps the name, and its apply finds a value again.

// Save has a plan judged and stored, without the values of its ephemeral variables.
func (g *Gate) Save(ctx context.Context, call *state.Call, draft plans.Draft) (*plans.Saved, error) {
	input := lang.Input{Source: draft.Source, Settings: draft.Plan.Settings, Tags: draft.Plan.Tags}
	var given map[string]snapshot.Setting
	if g.Auditor != nil {
		given = g.Auditor.Ephemeral(input)
	}
	if len(given) == 0 {
		return g.Plans.Save(ctx, call, draft)
	}

	names := slices.Sorted(maps.Keys(given))
	lasting := g.Auditor.Without(input, names)
	p := *draft.Plan
	p.SourceDigest = lasting.Source.Digest
	p.Settings = lasting.Settings
	p.Tags = maps.Clone(p.Tags)
	for _, name := range names {
		p.Settings = append(p.Settings, snapshot.Setting{From: snapshot.FromFlag, Name: name, Ephemeral: true})
		if _, isTag := p.Tags[name]; isTag {
			p.Tags[name] = ""
		}
	}
	draft.Plan = &p
	draft.Source = lasting.Source
	saved, err := g.Plans.Save(ctx, call, draft)
	if err == nil && saved.Document.PlanID != "" {
		g.held.put(saved.Document.PlanID, given, draft.Lifetime)
	}
	return saved, err
}

// heldValues keeps in memory the ephemeral values of the plans that this process made.
// An apply takes no tags, and a variable file that is a pipe cannot be read twice.
type heldValues struct {
	byPlan sync.Map // of map[string]snapshot.Setting, by a plan's id
}

func (h *heldValues) put(planID string, given map[string]snapshot.Setting, lifetime time.Duration) {
	h.byPlan.Store(planID, given)
	time.AfterFunc(lifetime, func() { h.byPlan.Delete(planID) })
}

func (h *heldValues) of(planID string) map[string]snapshot.Setting {
	held, _ := h.byPlan.Load(planID)
	given, _ := held.(map[string]snapshot.Setting)
	return given
}

// ephemeralOf names the variables whose values a stored plan lacks.
func ephemeralOf(p *plan.Plan) []string {
	var names []string
	for _, setting := range p.Settings {
		if setting.Ephemeral {
			names = append(names, setting.Name)
		}
	}
	return names
}

// withEphemeral gives an input the settings and tags of a stored plan. It takes the values that the plan did not keep
// from this process, and from the variable files of the current source.
func (g *Gate) withEphemeral(p *plan.Plan, input lang.Input, current *snapshot.Snapshot) (lang.Input, error) {
	input.Settings = slices.DeleteFunc(slices.Clone(p.Settings), func(s snapshot.Setting) bool { return s.Ephemeral })
	input.Tags = maps.Clone(p.Tags)
	names := ephemeralOf(p)
	if len(names) == 0 || g.Auditor == nil {
		return input, nil
	}
	settings, err := g.Settings(current)
	if err != nil {
		return lang.Input{}, err
	}
	present := g.Auditor.Ephemeral(lang.Input{Source: current, Settings: settings})
	for _, name := range names {
		_, isTag := p.Tags[name]
		held, isHeld := g.held.of(p.ID)[name]
		setting, isPresent := present[name]
		switch {
		case isTag && isHeld:
			input.Tags[name] = held.Text
		// Where a caller gave the value, none of the operator's takes its place unless it is given by name.
		case isTag && isPresent && setting.From == snapshot.FromFlag:
			input.Tags[name] = setting.Text
		case isTag:
			return lang.Input{}, fault.New(fault.InvalidArgument, "Plan again, or apply with -var "+name+"=VALUE.",
				"var.%s is ephemeral, so only the process that made the plan knows the value of its tag", name).
				WithToolNext("Plan again with the same tags, and apply the new plan through this server.")
		case isPresent:
			input.Settings = append(input.Settings, setting)
		case isHeld:
			input.Settings = append(input.Settings, held)
		default:
			return lang.Input{}, fault.New(fault.InvalidArgument,
				"Set it where the plan is applied: with TF_VAR_"+name+", a variable file or -var.",
				"var.%s is ephemeral, so the plan does not keep its value", name).
				WithToolNext("Plan again with " + name + " in tags, or ask an operator to give the server its value.")
		}
	}
	return input, nil
}

// checkRestated refuses the variables of an apply, unless each is ephemeral or was given to the plan alike.
func (g *Gate) checkRestated(p *plan.Plan, restated []snapshot.Setting) error {
	if g.Auditor != nil && len(restated) > 0 {
		input := lang.Input{Source: &snapshot.Snapshot{}, Settings: restated}
		restated = g.Auditor.Without(input, ephemeralOf(p)).Settings
	}
	for _, setting := range restated {
		flag := "-var"
		if setting.From == snapshot.FromFile {
			flag = "-var-file"
		}
		if !slices.Contains(p.Settings, setting) {
			return fault.New(fault.InvalidArgument, "Give it to plan. In an apply, only an ephemeral one may differ.",
				"%s %s cannot change a plan that is already made", flag, setting.Name)
		}
	}
	return nil
}
