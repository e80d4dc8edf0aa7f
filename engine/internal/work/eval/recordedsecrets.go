package eval

import (
	"context"
	"os"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/state"
)

// SecretIndex holds the secrets of a state. It follows the state from one plan
// to the next at the cost of what was written between them. The zero value is ready.
type SecretIndex struct {
	mu      sync.RWMutex
	index   secrets.Index  // guarded by mu
	indexed state.Snapshot // guarded by mu; what index holds
}

// RecordedSecrets returns the secrets that a state holds. It reads every record.
func RecordedSecrets(snapshot *state.Snapshot) *secrets.Index {
	var all SecretIndex
	all.follow(snapshot)
	return &all.index
}

// catchUp brings the index to the state as it is now.
func (s *SecretIndex) catchUp(ctx context.Context, store *state.Store) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	snapshot, err := store.Snapshot(ctx)
	if err == nil {
		s.follow(snapshot)
	}
	return err
}

func (s *SecretIndex) follow(snapshot *state.Snapshot) {
	for _, a := range snapshot.Since(&s.indexed) {
		before, _ := s.indexed.Records.Get(a)
		after, _ := snapshot.Records.Get(a)
		eachSecretObject(before, s.index.Remove)
		eachSecretObject(after, s.index.Add)
	}
	if snapshot.Seq != s.indexed.Seq {
		eachSecretOutput(s.indexed.Outputs, s.index.Remove)
		eachSecretOutput(snapshot.Outputs, s.index.Add)
	}
	s.indexed = *snapshot
}

func eachSecretObject(record *state.Record, visit func(cty.Value)) {
	if record == nil {
		return
	}
	objects := []*state.Object{record.Object, record.BeforeDrift}
	for _, old := range record.Deposed {
		objects = append(objects, old)
	}
	for _, object := range objects {
		if object != nil && len(object.Sensitive) > 0 {
			visit(secrets.OfStored(object.Attributes, object.Sensitive))
		}
	}
}

func eachSecretOutput(outputs map[addr.Addr]state.Output, visit func(cty.Value)) {
	for _, output := range outputs {
		if output.Sensitive {
			visit(LoadOutput(output))
		}
	}
}

func (s *SecretIndex) find(v cty.Value, strictness secrets.Strictness) secrets.Set {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.index.Find(v, strictness)
}

// environmentSecrets returns the values of the variables that the source declares secret by a name that it spells out.
func (r *Run) environmentSecrets(ctx context.Context) (*secrets.Index, error) {
	return r.environment.get(struct{}{}, func() (*secrets.Index, error) {
		var declared []addr.Addr
		for node := range r.Graph.OfKind(lang.SecretEnv) {
			if len(node.Reads) == 0 {
				declared = append(declared, node.Addr)
			}
		}
		configs, err := r.Configs(ctx, declared, Stored)
		var index secrets.Index
		for _, config := range configs {
			if len(config.Diagnostics) == 0 {
				name := values.Plain(config.Value).GetAttr("name").AsString()
				index.Add(cty.StringVal(os.Getenv(name)).Mark(values.Sensitive))
			}
		}
		return &index, err
	})
}

// knownSecretsIn returns the secrets of the state and of the environment that occur unmarked in v.
func (r *Run) knownSecretsIn(ctx context.Context, v cty.Value, strictness secrets.Strictness) (secrets.Set, error) {
	if err := r.catchUpSecrets(ctx); err != nil {
		return nil, err
	}
	environment, err := r.environmentSecrets(ctx)
	if err != nil {
		return nil, err
	}
	return r.secrets.find(v, strictness).And(environment.Find(v, strictness)), nil
}

// markKnownSecrets marks the secrets that came into an object by a way that no reference shows: someone pasted
// one into it, or one resource wrote it to a file that another reads. What the values in public show is no secret.
func (r *Run) markKnownSecrets(
	ctx context.Context, object Object, strictness secrets.Strictness, public ...cty.Value,
) (Object, error) {
	found, err := r.knownSecretsIn(ctx, object.Value, strictness)
	if err != nil {
		return Object{}, err
	}
	found = found.Except(public...)
	if len(found) > 0 {
		marked := found.MarkEchoes(object.Value)
		// The object may also hold a digest of what has just been marked.
		object.Value = secrets.Set(nil).With(marked).Except(public...).MarkEchoes(marked)
	}
	return object, nil
}

// markDataSecrets is markKnownSecrets for what a data source answered to config.
func (r *Resource) markDataSecrets(ctx context.Context, object Object, config cty.Value) (Object, error) {
	if r.Type == "local_file" {
		return r.run.markKnownSecrets(ctx, object, secrets.Strict)
	}
	// An account's number does not become a secret because a sensitive attribute has since copied it from here.
	earlier := cty.NilVal
	if record := r.run.record(r.Addr); record != nil && record.Object != nil {
		earlier, _ = Decode(record.Object, r.Schema)
	}
	return r.run.markKnownSecrets(ctx, object, secrets.Lenient, config, earlier)
}

// markVariable marks a plain environment variable that holds a secret one, by the same name or by another.
func (r *Run) markVariable(ctx context.Context, variable cty.Value) (cty.Value, error) {
	environment, err := r.environmentSecrets(ctx)
	if err != nil {
		return cty.NilVal, err
	}
	return environment.Find(variable, secrets.Strict).MarkEchoes(variable), nil
}

// knownSecretsInMessages returns the secrets of the state and of the environment that a provider's messages quote.
func (r *Run) knownSecretsInMessages(warnings []string, err error) secrets.Set {
	var messages []cty.Value
	for _, warning := range warnings {
		messages = append(messages, cty.StringVal(warning))
	}
	if err != nil {
		messages = append(messages, cty.StringVal(err.Error()))
	}
	// The message is shown even if its call was cancelled, or the state cannot be read any more.
	found, _ := r.knownSecretsIn(context.Background(), cty.TupleVal(messages), secrets.Lenient)
	return found
}
