package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
	"github.com/plangate/plangate/engine/internal/state"
)

// Validate has the provider check a configuration.
func (r *Resource) Validate(ctx context.Context, config cty.Value) error {
	warnings, err := r.Provider.Validate(ctx, r.kind, r.Type, values.Plain(config))
	doing := "validating"
	if node := r.run.Node(r.Addr); err != nil && node != nil {
		doing = fmt.Sprintf("validating %s:%d", node.Pos.File, node.Pos.Line)
	}
	return r.Report(doing, warnings, err, config)
}

// Upgrade brings a stored object to the provider's current schema.
func (r *Resource) Upgrade(ctx context.Context, stored *state.Object) (Object, error) {
	answer, err := r.Provider.Upgrade(ctx, r.Type, storedForProvider(stored))
	if err == nil && answer.Value.IsNull() {
		err = errors.New("the provider returned no object")
	}
	var hidden secrets.Set
	// Another schema may have kept a secret under another name, or quote it in an error.
	if err != nil || len(answer.Warnings) > 0 || stored.SchemaVersion != r.Schema.Version {
		hidden = r.Provider.secrets.With(secrets.OfStored(stored.Attributes, stored.Sensitive))
		r.warn(hidden, answer.Warnings)
	}
	if err != nil {
		return Object{}, failure(r.Addr, "upgrading its record", hidden.ScrubError(err))
	}
	return r.markAsStored(answer, stored, hidden), nil
}

func storedForProvider(stored *state.Object) provider.Stored {
	return provider.Stored{
		Attributes: stored.Attributes, SchemaVersion: stored.SchemaVersion,
		Private: stored.Private, Identity: stored.Identity, IdentityVersion: stored.IdentityVersion,
	}
}

// markAsStored marks what a provider made of a stored object. It is secret where that was,
// where the schema says so, and where it repeats what is hidden.
func (r *Resource) markAsStored(answer provider.Object, stored *state.Object, hidden secrets.Set) Object {
	v := values.MarkSensitive(objchange.Normalize(r.Schema.Block, answer.Value), stored.Sensitive)
	v = hidden.MarkEchoes(objchange.MarkSensitive(r.Schema.Block, v))
	return Object{Value: v, Private: answer.Private, Identity: answer.Identity}
}

// Read returns the object as it is now, which is null if it is gone.
func (r *Resource) Read(ctx context.Context, prior Object) (Object, error) {
	answer, err := r.Provider.Read(ctx, r.Type, prior.Wire())
	object, err := r.known("reading", answer, err, prior.Value)
	if err != nil || object.Value.IsNull() || object.Value.RawEquals(prior.Value) {
		return object, err
	}
	return r.run.markKnownSecrets(ctx, object, secrets.Lenient, prior.Value)
}

// ReadData reads a data source.
func (r *Resource) ReadData(ctx context.Context, node *lang.Node, config cty.Value) (Object, error) {
	if err := r.run.limits.Guard(node, config); err != nil {
		return Object{}, err
	}
	if isRemoteState(node) {
		value, err := r.run.readRemoteState(ctx, node, values.Plain(config))
		if err != nil {
			return Object{}, r.Report("reading", nil, err, config)
		}
		_, secret := values.Split(config)
		return Object{Value: values.MarkSensitive(value, secret)}, nil
	}
	if err := r.Validate(ctx, config); err != nil {
		return Object{}, err
	}
	answer, err := r.Provider.ReadData(ctx, r.Type, values.Plain(config))
	if err == nil && answer.Value.IsNull() {
		err = errors.New("the provider returned no object")
	}
	object, err := r.known("reading", answer, err, config)
	if err != nil {
		return object, err
	}
	return r.markDataSecrets(ctx, object, config)
}

// Move has the provider take over the object of a record of another type.
func (r *Resource) Move(ctx context.Context, record *state.Record) (Object, error) {
	stored := record.Object
	answer, err := r.Provider.Move(ctx, r.Type, provider.Foreign{
		Source: record.Provider, Type: record.Type, Stored: storedForProvider(stored),
	})
	hidden := r.Provider.secrets.With(secrets.OfStored(stored.Attributes, stored.Sensitive))
	r.warn(hidden, answer.Warnings)
	if err != nil {
		return Object{}, failure(r.Addr, "moving from "+string(record.Addr), hidden.ScrubError(err))
	}
	return r.markAsStored(answer, stored, hidden), nil
}

// Import finds an existing object by its id, and reads it.
func (r *Resource) Import(ctx context.Context, id string) (Object, error) {
	answer, err := r.Provider.Import(ctx, r.Type, id)
	return r.readImported(ctx, id, answer, err)
}

// ImportIdentity finds an existing object by its identity, and reads it.
func (r *Resource) ImportIdentity(ctx context.Context, identity json.RawMessage) (Object, error) {
	answer, err := r.Provider.ImportIdentity(ctx, r.Type, identity)
	return r.readImported(ctx, string(identity), answer, err)
}

func (r *Resource) readImported(ctx context.Context, id string, answer provider.Object, err error) (Object, error) {
	if err = r.Report("importing", answer.Warnings, err); err != nil {
		return Object{}, err
	}
	object, err := r.Read(ctx, r.Accept(answer, r.Absent().Value))
	if err == nil && object.Value.IsNull() {
		next := "Correct $import, or remove it to create the object."
		if r.run.Graph.Dialect == lang.OpenTofu {
			next = "Correct the import block, or remove it to create the object."
		}
		err = failure(r.Addr, "importing", fault.New(fault.NotFound, next, "no object has the id %q", id))
	}
	if err != nil {
		return object, err
	}
	return r.run.markKnownSecrets(ctx, object, secrets.Strict)
}

func (r *Resource) known(doing string, answer provider.Object, err error, given cty.Value) (Object, error) {
	if err == nil && !answer.Value.IsWhollyKnown() {
		err = errors.New("the provider left a value unknown")
	}
	if err != nil {
		return Object{}, r.Report(doing, answer.Warnings, err, given)
	}
	object := r.Accept(answer, given)
	return object, r.Report(doing, answer.Warnings, nil, given, object.Value)
}

// Plan asks what prior would become under config. Changes that lifecycle ignores are left out.
func (r *Resource) Plan(
	ctx context.Context, prior Object, config cty.Value, lifecycle lang.Lifecycle,
) (Planned, cty.Value, error) {
	block := r.Schema.Block
	before := prior.Wire()
	answer, sent, err := r.propose(ctx, before, config, lifecycle)
	if err = r.Report("planning", answer.Warnings, err, prior.Value, config); err != nil {
		return Planned{}, sent, err
	}
	if answer.Value.IsNull() || !answer.Value.IsKnown() {
		problems := []objchange.Problem{{Message: "it planned no object"}}
		return Planned{}, sent, r.Check("planning", "an invalid plan", problems, false)
	}
	problems := objchange.CheckPlanned(block, before.Value, sent, answer.Value)
	if err := r.Check("planning", "an invalid plan", problems, answer.Legacy, prior.Value, config); err != nil {
		return Planned{}, sent, err
	}
	planned := Planned{Object: r.Accept(answer.Object, config, prior.Value)}
	if !before.Value.IsNull() {
		for _, path := range objchange.ReplacePaths(block, before.Value, answer.Value, answer.RequiresReplace) {
			shown := r.secretsOf(prior.Value, config).Scrub(objchange.PathString(path))
			planned.RequiresReplace = append(planned.RequiresReplace, shown)
		}
	}
	return planned, sent, nil
}

func (r *Resource) propose(
	ctx context.Context, prior provider.Object, config cty.Value, lifecycle lang.Lifecycle,
) (provider.Planned, cty.Value, error) {
	block := r.Schema.Block
	sent := values.Plain(config)
	if !prior.Value.IsNull() {
		sent = objchange.IgnoreChanges(block, prior.Value, sent, lifecycle.IgnoreChanges, lifecycle.IgnoreAll)
	}
	proposed := objchange.NullWriteOnly(block, objchange.ProposedNew(block, prior.Value, sent))
	answer, err := r.Provider.Plan(ctx, r.Type, prior, proposed, sent)
	if err == nil && answer.Legacy && answer.Value.IsKnown() && !answer.Value.IsNull() {
		planned := objchange.Normalize(block, answer.Value)
		answer.Value = objchange.KeepIgnored(prior.Value, planned, lifecycle.IgnoreChanges, lifecycle.IgnoreAll)
	}
	return answer, sent, err
}

// Pending names the attributes that the provider would still change. It is only advice, so a failure gives none.
func (r *Resource) Pending(ctx context.Context, object Object, config cty.Value, lifecycle lang.Lifecycle) []string {
	prior := object.Wire()
	answer, _, err := r.propose(ctx, prior, config, lifecycle)
	if err != nil || answer.Value.IsNull() || !answer.Value.IsKnown() || answer.Value.RawEquals(prior.Value) {
		return nil
	}
	var names []string
	for name, v := range objchange.Normalize(r.Schema.Block, answer.Value).AsValueMap() {
		if !objchange.Equivalent(v, prior.Value.GetAttr(name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// PlanDelete lets a provider that asks for it see a deletion coming. It returns the private bytes to delete with.
func (r *Resource) PlanDelete(ctx context.Context, prior Object) ([]byte, error) {
	if !r.Provider.schema.Capabilities.PlanDestroy {
		return prior.Private, nil
	}
	none := r.Absent().Value
	answer, err := r.Provider.Plan(ctx, r.Type, prior.Wire(), none, none)
	if err == nil && !answer.Value.IsNull() {
		err = errors.New("the provider planned an object in place of a deletion")
	}
	return answer.Private, r.Report("planning its deletion", answer.Warnings, err, prior.Value)
}
