package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/recording"
	"github.com/plangate/plangate/engine/internal/provider/wire"
)

// Recorded returns the version of a provider that has a recording under replayDir.
func Recorded(replayDir, source string) (version string, ok bool) {
	recorded, err := recording.Open(replayDir, source)
	if err != nil {
		return "", false
	}
	return recorded.Version(), true
}

// resolve makes a directory of recordings independent of our own working directory.
func (o Options) resolve(dir string) string {
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(o.Root, dir)
}

// shown spells the directory of a provider's recording for a message.
func (o Options) shown(parent, source string) string {
	dir := recording.Dir(o.resolve(parent), source)
	if within, err := filepath.Rel(o.Root, dir); err == nil && filepath.IsLocal(within) {
		return within
	}
	return dir
}

func (o Options) replayFailure(source string, cause error) *fault.Error {
	return fault.New(fault.ProviderError,
		"If the change is intended, record again with PLANGATE_RECORD set and PLANGATE_REPLAY unset.",
		"%w (replaying from %s)", cause, o.shown(o.Replay, source))
}

func openRecording(options Options, source, version string) (*recording.Recording, error) {
	recorded, err := recording.Open(options.resolve(options.Replay), source)
	switch {
	case errors.Is(err, recording.ErrMissing):
		err = fmt.Errorf("no recording of provider %s", source)
	case err == nil && recorded.Version() != version:
		err = fmt.Errorf("provider %s was recorded at version %s, and version %s is in use",
			source, recorded.Version(), version)
	}
	if err != nil {
		return nil, options.replayFailure(source, err)
	}
	return recorded, nil
}

func replayDefinition(options Options, source, version string) (*schema.Definition, error) {
	recorded, err := openRecording(options, source, version)
	if err != nil {
		return nil, err
	}
	var definition schema.Definition
	data, err := recorded.Schema()
	if err == nil {
		err = json.Unmarshal(data, &definition)
	}
	if err != nil {
		return nil, options.replayFailure(source, fmt.Errorf("reading the schema of provider %s: %w", source, err))
	}
	return &definition, nil
}

// player answers calls from a recording.
type player struct {
	options  Options
	recorded *recording.Recording
	keys     requestKeys
}

func (p *Pool) replay(launch Launch, config *wire.DynamicValue) (conn, error) {
	recorded, err := p.recordings.get(launch, func() (*recording.Recording, error) {
		return openRecording(p.options, launch.Source, launch.Version)
	})
	if err != nil {
		return nil, err
	}
	return &player{options: p.options, recorded: recorded, keys: requestKeys{launch, config}}, nil
}

func (p *player) invoke(_ context.Context, c call, request, response proto.Message) error {
	if dependsOnTiming(c.method) {
		return nil
	}
	err := p.play(c, request, response)
	if errors.Is(err, recording.ErrMissing) {
		if c.method == validateResource || c.method == validateData || c.method == validateEphemeral {
			return nil // The call that it prepares for is missing too, and says more.
		}
		missing := fmt.Errorf("%s: no recording for this request", c)
		return unsentError{p.options.replayFailure(p.keys.launch.Source, missing).AsVerbatim()}
	}
	if err != nil {
		return unsentError{p.options.replayFailure(p.keys.launch.Source, fmt.Errorf("%s: %w", c, err))}
	}
	return nil
}

func (p *player) play(c call, request, response proto.Message) error {
	key, err := p.keys.of(c, request)
	if err != nil {
		return err
	}
	data, err := p.recorded.Get(c.method.name, key)
	if err != nil {
		return err
	}
	return protojson.Unmarshal(data, response)
}

func (*player) alive() bool { return true }
func (*player) close()      {}

// dependsOnTiming reports whether the calls of a method differ from run to run.
// Those are neither recorded nor looked up.
func dependsOnTiming(m *method) bool {
	return m == stopProvider || m == renewEphemeral || m == closeEphemeral
}
