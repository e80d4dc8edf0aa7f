package provider

import (
	"context"
	"sync"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/recording"
	"github.com/plangate/plangate/engine/internal/provider/wire"
)

// recordings holds a pool's recordings, which outlast its instances because they count repeated requests.
type recordings struct {
	mu   sync.Mutex
	open map[[2]string]*recording.Recording // guarded by mu; by source and version
}

func (t *recordings) get(launch Launch, open func() (*recording.Recording, error)) (*recording.Recording, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := [2]string{launch.Source, launch.Version}
	if recorded := t.open[key]; recorded != nil {
		return recorded, nil
	}
	recorded, err := open()
	if err != nil {
		return nil, err
	}
	if t.open == nil {
		t.open = map[[2]string]*recording.Recording{}
	}
	t.open[key] = recorded
	return recorded, nil
}

func (o Options) recordFailure(source string, cause error) error {
	return failure("Set PLANGATE_RECORD to another directory that can be written, or unset it.",
		"recording provider %s in %s: %w", source, o.shown(o.Record, source), cause)
}

func createRecording(
	options Options, source, version string, definition *schema.Definition,
) (*recording.Recording, error) {
	encoded, err := definition.Encode()
	if err != nil {
		return nil, options.recordFailure(source, err)
	}
	recorded, err := recording.Create(options.resolve(options.Record), source, version, encoded)
	if err != nil {
		return nil, options.recordFailure(source, err)
	}
	return recorded, nil
}

// recorder passes calls to a process and stores its answers.
type recorder struct {
	*process
	options  Options
	recorded *recording.Recording
	keys     requestKeys
}

// record stores the schema too, so that the recording of a plan is enough for init.
func (p *Pool) record(ctx context.Context, running *process, launch Launch, config *wire.DynamicValue) (conn, error) {
	definition, err := running.describe(ctx)
	if err != nil {
		return nil, err
	}
	recorded, err := p.recordings.get(launch, func() (*recording.Recording, error) {
		return createRecording(p.options, launch.Source, launch.Version, definition)
	})
	if err != nil {
		return nil, err
	}
	return &recorder{process: running, options: p.options, recorded: recorded, keys: requestKeys{launch, config}}, nil
}

func (r *recorder) invoke(ctx context.Context, c call, request, response proto.Message) error {
	if err := r.process.invoke(ctx, c, request, response); err != nil || dependsOnTiming(c.method) {
		return err
	}
	err := r.store(c, request, response)
	if err == nil {
		return nil
	}
	err = r.options.recordFailure(r.source, err)
	if applied, ok := response.(*wire.ApplyResourceChange_Response); ok {
		// The object has changed, so its state must reach the caller whatever became of the recording.
		warning := &wire.Diagnostic{Severity: wire.Diagnostic_WARNING, Summary: err.Error()}
		applied.Diagnostics = append(applied.Diagnostics, warning)
		return nil
	}
	return err
}

func (r *recorder) store(c call, request, response proto.Message) error {
	key, err := r.keys.of(c, request)
	if err != nil {
		return err
	}
	// JSON leaves out unknown fields, and with them protocol 5's echo of the provider's configuration.
	data, err := protojson.Marshal(response)
	if err != nil {
		return err
	}
	return r.recorded.Put(c.method.name, key, data)
}
