package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/addr"
	"github.com/plangate/plangate/engine/internal/fault"
	"github.com/plangate/plangate/engine/internal/objchange"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/schema"
	"github.com/plangate/plangate/engine/internal/secrets"
	"github.com/plangate/plangate/engine/internal/spec"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/values"
)

// Resource makes a provider's calls for one node. Values go in and come out marked,
// answers are checked, and messages are scrubbed of the secrets that the provider was given.
type Resource struct {
	Addr     addr.Addr
	Type     string
	Schema   *schema.Type
	Provider *Instance

	kind schema.Kind
	run  *Run
}

// Object is a marked value with the provider's own data about it.
type Object struct {
	Value    cty.Value
	Private  []byte
	Identity json.RawMessage
}

// Planned is what a provider proposes.
type Planned struct {
	Object
	RequiresReplace []string
}

// Wire returns the object as a provider takes it.
func (o Object) Wire() provider.Object {
	return provider.Object{Value: values.Plain(o.Value), Private: o.Private, Identity: o.Identity}
}

// Absent returns the object that stands for none.
func (r *Resource) Absent() Object { return Object{Value: cty.NullVal(r.Schema.Block.ImpliedType())} }

func (r *Resource) secretsOf(objects ...cty.Value) secrets.Set {
	hidden := r.Provider.secrets
	for _, v := range objects {
		hidden = hidden.With(markWriteOnly(r.Schema.Block, objchange.MarkSensitive(r.Schema.Block, v)))
	}
	return hidden
}

// markWriteOnly marks the top-level attributes that hold a write-only value, which is a secret even as a literal.
func markWriteOnly(block *schema.Block, v cty.Value) cty.Value {
	if v.IsMarked() || v.IsNull() || !v.IsKnown() {
		return v
	}
	storable := objchange.NullWriteOnly(block, v)
	if storable.RawEquals(v) {
		return v
	}
	return markMissing(v, storable)
}

func markMissing(v, storable cty.Value) cty.Value {
	switch {
	case v.IsMarked() || v.IsNull() || !v.IsKnown() || v.RawEquals(storable):
		return v
	case storable.IsNull() || v.Type().IsSetType():
		return v.Mark(values.Sensitive)
	}
	others := map[string]cty.Value{}
	values.MapElements(storable, func(key string, element cty.Value) cty.Value { others[key] = element; return element })
	return values.MapElements(v, func(key string, element cty.Value) cty.Value { return markMissing(element, others[key]) })
}

func (r *Resource) warn(hidden secrets.Set, warnings []string) {
	for _, warning := range warnings {
		r.run.warnings.Add(r.Addr, hidden.Scrub(warning))
	}
}

// Report passes on a call's warnings and returns its error, free of the secrets in the objects.
func (r *Resource) Report(doing string, warnings []string, err error, objects ...cty.Value) error {
	if err == nil && len(warnings) == 0 {
		return nil
	}
	hidden := r.secretsOf(objects...)
	r.warn(hidden, warnings)
	return failure(r.Addr, doing, hidden.ScrubError(err))
}

// Check turns the ways in which an answer breaks the contract into an error. The legacy
// type system cannot keep the contract, so its breaches are only warnings.
func (r *Resource) Check(doing, answer string, problems []objchange.Problem, legacy bool, objects ...cty.Value) error {
	if len(problems) == 0 {
		return nil
	}
	lines := make([]string, len(problems))
	for i, problem := range problems {
		lines[i] = strings.TrimPrefix(objchange.PathString(problem.Path)+": "+problem.Message, ": ")
	}
	message := fmt.Sprintf("the provider produced %s: %s", answer, strings.Join(lines, "; "))
	if legacy {
		return r.Report(doing, []string{message + " (tolerated, since it uses the legacy type system)"}, nil, objects...)
	}
	return r.Report(doing, nil, fault.New(fault.ProviderError, "Plan again. If it recurs, it is a bug to report to the provider's authors.", "%s", message), objects...)
}

// Accept makes an answer fit to keep. It is secret where given was, where the schema says
// so, and where it echoes a secret of given or of the others.
func (r *Resource) Accept(answer provider.Object, given cty.Value, others ...cty.Value) Object {
	block := r.Schema.Block
	object := Object{Value: answer.Value, Private: answer.Private, Identity: answer.Identity}
	if answer.Value == cty.NilVal || answer.Value.IsNull() || !answer.Value.IsKnown() {
		object.Value = r.Absent().Value
		return object
	}
	_, paths := values.Split(objchange.NullWriteOnly(block, given))
	v := objchange.NullWriteOnly(block, objchange.Normalize(block, answer.Value))
	v = objchange.MarkSensitive(block, values.MarkSensitive(v, paths))
	if hidden := r.secretsOf(append(others, given)...).With(v); len(hidden) > 0 {
		v = values.MapElements(v, func(name string, attribute cty.Value) cty.Value {
			if !given.IsNull() && attribute.RawEquals(given.GetAttr(name)) {
				return attribute
			}
			return hidden.MarkEchoes(attribute)
		})
	}
	object.Value = v
	return object
}

// Store returns an object as the state keeps it.
func (r *Resource) Store(object Object) (*state.Object, error) { return Store(r.Schema, object) }

// Store returns an object of type t as the state keeps it.
func Store(t *schema.Type, object Object) (*state.Object, error) {
	plain, sensitive := values.Split(object.Value)
	attributes, err := ctyjson.Marshal(plain, t.Block.ImpliedType())
	if err != nil {
		return nil, fault.New(fault.ProviderError, "Report this to the provider's authors.", "the provider gave a value that cannot be stored: %v", err)
	}
	stored := &state.Object{Attributes: attributes, SchemaVersion: t.Version, Private: object.Private, Identity: object.Identity, Sensitive: sensitive}
	if t.Identity != nil && object.Identity != nil {
		stored.IdentityVersion = t.Identity.Version
	}
	return stored, nil
}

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
	answer, err := r.Provider.Upgrade(ctx, r.Type, provider.Stored{
		Attributes: stored.Attributes, SchemaVersion: stored.SchemaVersion,
		Private: stored.Private, Identity: stored.Identity, IdentityVersion: stored.IdentityVersion,
	})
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
	v := values.MarkSensitive(objchange.Normalize(r.Schema.Block, answer.Value), stored.Sensitive)
	return Object{hidden.MarkEchoes(objchange.MarkSensitive(r.Schema.Block, v)), answer.Private, answer.Identity}, nil
}

// Read returns the object as it is now, which is null if it is gone.
func (r *Resource) Read(ctx context.Context, prior Object) (Object, error) {
	answer, err := r.Provider.Read(ctx, r.Type, prior.Wire())
	return r.known("reading", answer, err, prior.Value)
}

// ReadData reads a data source.
func (r *Resource) ReadData(ctx context.Context, node *spec.Node, config cty.Value) (Object, error) {
	if err := r.run.Guard(node, config); err != nil {
		return Object{}, err
	}
	if err := r.Validate(ctx, config); err != nil {
		return Object{}, err
	}
	answer, err := r.Provider.ReadData(ctx, r.Type, values.Plain(config))
	if err == nil && answer.Value.IsNull() {
		err = errors.New("the provider returned no object")
	}
	return r.known("reading", answer, err, config)
}

// Import finds an existing object by its id, and reads it.
func (r *Resource) Import(ctx context.Context, id string) (Object, error) {
	answer, err := r.Provider.Import(ctx, r.Type, id)
	if err = r.Report("importing", answer.Warnings, err); err != nil {
		return Object{}, err
	}
	object, err := r.Read(ctx, r.Accept(answer, r.Absent().Value))
	if err == nil && object.Value.IsNull() {
		err = failure(r.Addr, "importing", fault.New(fault.NotFound, "Correct $import, or remove it to create the object.", "no object has the id %q", id))
	}
	return object, err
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
func (r *Resource) Plan(ctx context.Context, prior Object, config cty.Value, lifecycle spec.Lifecycle) (Planned, cty.Value, error) {
	block, before, sent := r.Schema.Block, prior.Wire(), values.Plain(config)
	if !before.Value.IsNull() {
		sent = objchange.IgnoreChanges(block, before.Value, sent, lifecycle.IgnoreChanges, lifecycle.IgnoreAll)
	}
	proposed := objchange.NullWriteOnly(block, objchange.ProposedNew(block, before.Value, sent))
	answer, err := r.Provider.Plan(ctx, r.Type, before, proposed, sent)
	if err = r.Report("planning", answer.Warnings, err, prior.Value, config); err != nil {
		return Planned{}, sent, err
	}
	if answer.Value.IsNull() || !answer.Value.IsKnown() {
		return Planned{}, sent, r.Check("planning", "an invalid plan", []objchange.Problem{{Message: "it planned no object"}}, false)
	}
	if answer.Legacy {
		answer.Value = objchange.Normalize(block, answer.Value)
	}
	problems := objchange.CheckPlanned(block, before.Value, sent, answer.Value)
	if err := r.Check("planning", "an invalid plan", problems, answer.Legacy, prior.Value, config); err != nil {
		return Planned{}, sent, err
	}
	planned := Planned{Object: r.Accept(answer.Object, config, prior.Value)}
	if !before.Value.IsNull() {
		for _, path := range objchange.ReplacePaths(block, before.Value, answer.Value, answer.RequiresReplace) {
			planned.RequiresReplace = append(planned.RequiresReplace, r.secretsOf(prior.Value, config).Scrub(objchange.PathString(path)))
		}
	}
	return planned, sent, nil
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
