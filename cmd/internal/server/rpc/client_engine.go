package rpc

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/plangate/plangate/engine"
)

// The methods in this file are those of [engine.Engine] that a daemon offers, with whole results.

// arguments holds a tool's arguments. Those with a zero value are left out.
type arguments map[string]any

func (a arguments) MarshalJSON() ([]byte, error) {
	given := map[string]any{}
	for name, value := range a {
		if reflect.ValueOf(value).IsZero() {
			continue
		}
		given[name] = value
		if d, ok := value.(time.Duration); ok {
			given[name] = fmt.Sprintf("%dms", d.Milliseconds())
		}
	}
	return json.Marshal(given)
}

func invoke[Result any](
	ctx context.Context, c *Client, caller engine.Caller, method string, params any,
) (result Result, err error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return result, engine.AsError(err, engine.InvalidArgument)
	}
	answer, err := c.Call(ctx, caller, method, encoded)
	if err != nil {
		return result, err
	}
	missing := string(answer) == "null" && reflect.TypeFor[Result]().Kind() == reflect.Pointer
	if missing || json.Unmarshal(answer, &result) != nil {
		return result, engine.NewError(engine.StateError, "Use the same version of plangate as the daemon.",
			fmt.Sprintf("the daemon's answer to %s cannot be read", method))
	}
	return result, nil
}

// localOnly refuses what only a command with the state itself can do.
func localOnly(what string) error {
	return engine.NewError(engine.InvalidArgument,
		"Leave it out, or run the command on the daemon's machine without --connect.",
		what+" is not available through a daemon")
}

// Plan is [engine.Engine.Plan].
func (c *Client) Plan(ctx context.Context, caller engine.Caller, r engine.PlanRequest) (*engine.Document, error) {
	switch {
	case r.Out != "":
		return nil, localOnly("--out")
	case r.ShowSensitive:
		return nil, localOnly("--show-sensitive")
	case r.SystemTags:
		return nil, localOnly("-T")
	}
	return invoke[*engine.Document](ctx, c, caller, wholePrefix+"plan", arguments{
		"only": r.Only, "tags": r.Tags, "files": r.Files, "refresh": r.Refresh, "replace": r.Replace,
		"forget": r.Forget, "destroy": r.Destroy, "full": r.Full, "reserve": r.Reserve, "reason": r.Reason,
	})
}

// Why is [engine.Engine.Why].
func (c *Client) Why(ctx context.Context, caller engine.Caller, r engine.WhyRequest) ([]engine.Answer, error) {
	if r.SystemTags {
		return nil, localOnly("-T")
	}
	return invoke[[]engine.Answer](ctx, c, caller, wholePrefix+"why", arguments{
		"addrs": r.Addrs, "tags": r.Tags, "files": r.Files, "refresh": r.Refresh,
	})
}

// Drift is [engine.Engine.Drift].
func (c *Client) Drift(ctx context.Context, caller engine.Caller, r engine.DriftRequest) (*engine.DriftReport, error) {
	if r.SystemTags {
		return nil, localOnly("-T")
	}
	return invoke[*engine.DriftReport](ctx, c, caller, wholePrefix+"drift", arguments{
		"only": r.Only, "due": r.Due, "limit": r.Limit, "tags": r.Tags,
	})
}

// Apply is [engine.Engine.Apply], except that it never calls Admitted.
func (c *Client) Apply(ctx context.Context, caller engine.Caller, r engine.ApplyRequest) (*engine.ApplyResult, error) {
	if r.File != "" {
		return nil, localOnly("a plan file")
	}
	wait := time.Hour
	if r.Wait != nil {
		wait = max(*r.Wait, time.Millisecond)
	}
	for {
		result, err := invoke[*engine.ApplyResult](ctx, c, caller, wholePrefix+"apply-saved-plan", arguments{
			"plan_id": r.PlanID, "only": r.Only, "reason": r.Reason, "wait": wait,
		})
		if err != nil || r.Wait != nil || result.Status != engine.StatusRunning {
			return result, err
		}
	}
}

// Validate is [engine.Engine.Validate].
func (c *Client) Validate(ctx context.Context, caller engine.Caller, in engine.Inputs) (*engine.Validation, error) {
	if in.SystemTags {
		return nil, localOnly("-T")
	}
	result, err := invoke[struct {
		engine.Validation
		Failure *engine.Error `json:"error"`
	}](ctx, c, caller, wholePrefix+"validate", arguments{"tags": in.Tags, "files": in.Files})
	if err != nil {
		return nil, err
	}
	result.Error = result.Failure
	return &result.Validation, nil
}

// Reserve is [engine.Engine.Reserve].
func (c *Client) Reserve(
	ctx context.Context, caller engine.Caller, r engine.ReserveRequest,
) (*engine.Reservation, error) {
	return invoke[*engine.Reservation](ctx, c, caller, wholePrefix+"reserve", arguments{
		"addrs":  r.Addrs,
		"ttl":    r.TTL,
		"reason": r.Reason,
	})
}

// Release is [engine.Engine.Release].
func (c *Client) Release(ctx context.Context, caller engine.Caller, addrs []string) ([]string, error) {
	return invoke[[]string](ctx, c, caller, wholePrefix+"release", arguments{"addrs": addrs})
}

// ShowPlan is [engine.Engine.ShowPlan].
func (c *Client) ShowPlan(
	ctx context.Context, caller engine.Caller, r engine.ShowPlanRequest,
) (*engine.Document, error) {
	if r.ShowSensitive {
		return nil, localOnly("--show-sensitive")
	}
	return invoke[*engine.Document](ctx, c, caller, wholePrefix+"show-plan", arguments{
		"plan_id": r.PlanID,
		"addr":    r.Addr,
		"wait":    r.Wait,
	})
}

// TofuJSON is [engine.Engine.TofuJSON].
func (c *Client) TofuJSON(ctx context.Context, caller engine.Caller, r engine.TofuJSONRequest) ([]byte, error) {
	switch {
	case r.File != "":
		return nil, localOnly("a plan file")
	case r.ShowSensitive:
		return nil, localOnly("--show-sensitive")
	}
	return invoke[json.RawMessage](ctx, c, caller, methodTofuJSON, reviewParams{r.PlanID})
}

// ListPlans is [engine.Engine.ListPlans], from the newest plan.
func (c *Client) ListPlans(
	ctx context.Context, caller engine.Caller, r engine.ListPlansRequest,
) ([]engine.PlanListing, error) {
	plans, err := invoke[[]engine.PlanListing](ctx, c, caller, wholePrefix+"list-plans", arguments{"status": r.Status})
	return limited(plans, r.Limit), err
}

// Records is [engine.Engine.Records], from the first record.
func (c *Client) Records(ctx context.Context, caller engine.Caller, r engine.RecordsRequest) ([]engine.Record, error) {
	if r.ShowSensitive {
		return nil, localOnly("--show-sensitive")
	}
	records, err := invoke[[]engine.Record](ctx, c, caller, wholePrefix+"state", arguments{"addr": r.Addr})
	return limited(records, r.Limit), err
}

func limited[T any](items []T, limit int) []T {
	if limit > 0 && len(items) > limit {
		return items[:limit]
	}
	return items
}

// Locks is [engine.Engine.Locks].
func (c *Client) Locks(ctx context.Context, caller engine.Caller) ([]engine.Lock, error) {
	return invoke[[]engine.Lock](ctx, c, caller, wholePrefix+"locks", arguments{})
}

// Log is [engine.Engine.Log], from the newest transaction.
func (c *Client) Log(ctx context.Context, caller engine.Caller, r engine.LogRequest) ([]engine.Transaction, error) {
	return invoke[[]engine.Transaction](ctx, c, caller, wholePrefix+"log", arguments{
		"txn":   r.Txn,
		"addr":  r.Addr,
		"limit": r.Limit,
	})
}

// Schema is [engine.Engine.Schema].
func (c *Client) Schema(ctx context.Context, caller engine.Caller, r engine.SchemaRequest) (*engine.Schema, error) {
	return invoke[*engine.Schema](ctx, c, caller, wholePrefix+"schema", arguments{
		"type":     r.Type,
		"search":   r.Search,
		"required": r.Required,
	})
}

// Review is [engine.Engine.Review].
func (c *Client) Review(ctx context.Context, caller engine.Caller, planID string) (*engine.Review, error) {
	return invoke[*engine.Review](ctx, c, caller, methodReview, reviewParams{planID})
}

// Approve is [engine.Engine.Approve].
func (c *Client) Approve(ctx context.Context, caller engine.Caller, ruling engine.Ruling) (*engine.PlanListing, error) {
	return invoke[*engine.PlanListing](ctx, c, caller, methodApprove, ruling)
}

// Reject is [engine.Engine.Reject].
func (c *Client) Reject(ctx context.Context, caller engine.Caller, ruling engine.Ruling) (*engine.PlanListing, error) {
	return invoke[*engine.PlanListing](ctx, c, caller, methodReject, ruling)
}
