package recording

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
)

const (
	format       = 1
	manifestFile = "provider.json"
	schemaFile   = "schema.json"
)

// ErrMissing is returned for a provider or a request that was not recorded.
var ErrMissing = errors.New("no recording")

type manifest struct {
	Format  int    `json:"format"`
	Source  string `json:"source"`
	Version string `json:"version"`
}

// answer is a response that the provider gave to a request several times in a row.
type answer struct {
	Times    int             `json:"times"`
	Response json.RawMessage `json:"response"`
}

// Recording is one provider's answers, being either written or replayed. It is safe for concurrent use.
type Recording struct {
	dir     string
	version string

	mu    sync.Mutex
	calls map[string]int // guarded by mu: how often each request has been made, by its file
}

// Dir returns the directory of a provider's recording.
func Dir(parent, source string) string { return filepath.Join(parent, path.Base(source)) }

// Create starts or continues the recording of a provider, whose encoded schema it stores.
func Create(parent, source, version string, schema []byte) (*Recording, error) {
	r := &Recording{dir: Dir(parent, source), version: version, calls: map[string]int{}}
	if _, err := Open(parent, source); err != nil && !errors.Is(err, ErrMissing) {
		return nil, err
	}
	if err := os.MkdirAll(r.dir, 0o700); err != nil {
		return nil, err
	}
	if err := r.write(schemaFile, schema); err != nil {
		return nil, err
	}
	return r, r.writeJSON(manifestFile, manifest{Format: format, Source: source, Version: version})
}

// Open opens the recording of a provider for replay.
func Open(parent, source string) (*Recording, error) {
	r := &Recording{dir: Dir(parent, source), calls: map[string]int{}}
	var m manifest
	if err := r.readJSON(manifestFile, &m); err != nil {
		return nil, err
	}
	if m.Format != format {
		return nil, fmt.Errorf("the recording has format %d, and this version of plangate reads format %d",
			m.Format, format)
	}
	if m.Source != source {
		return nil, fmt.Errorf("the directory holds the recording of %s, not of %s", m.Source, source)
	}
	r.version = m.Version
	return r, nil
}

// Version returns the version of the provider that was recorded.
func (r *Recording) Version() string { return r.version }

// Schema returns the provider's encoded schema.
func (r *Recording) Schema() ([]byte, error) { return r.read(schemaFile) }

// Put stores the response to a request. The first one replaces what an earlier run stored for that request.
func (r *Recording) Put(method string, request []byte, response json.RawMessage) error {
	name := r.file(method, request)
	r.mu.Lock()
	defer r.mu.Unlock()
	var answers []answer
	if r.calls[name] > 0 {
		if err := r.readJSON(name, &answers); err != nil && !errors.Is(err, ErrMissing) {
			return err
		}
	}
	r.calls[name]++
	if last := len(answers) - 1; last >= 0 && sameJSON(answers[last].Response, response) {
		answers[last].Times++
	} else {
		answers = append(answers, answer{Times: 1, Response: response})
	}
	return r.writeJSON(name, answers)
}

// Get returns the responses to a request in the order they were stored, and then the last one for ever.
func (r *Recording) Get(method string, request []byte) (json.RawMessage, error) {
	name := r.file(method, request)
	var answers []answer
	if err := r.readJSON(name, &answers); err != nil {
		return nil, err
	}
	if len(answers) == 0 {
		return nil, ErrMissing
	}
	r.mu.Lock()
	earlier := r.calls[name]
	r.calls[name]++
	r.mu.Unlock()
	for _, a := range answers {
		earlier -= a.Times
		if earlier < 0 {
			return a.Response, nil
		}
	}
	return answers[len(answers)-1].Response, nil
}

// file names a request's answers. The version counts, so that another version's answers are never replayed.
func (r *Recording) file(method string, request []byte) string {
	digest := sha256.Sum256(append([]byte(r.version+"\x00"), request...))
	return fmt.Sprintf("%s-%x.json", method, digest[:12])
}

func sameJSON(a, b []byte) bool {
	var compactA, compactB bytes.Buffer
	return json.Compact(&compactA, a) == nil && json.Compact(&compactB, b) == nil &&
		bytes.Equal(compactA.Bytes(), compactB.Bytes())
}

func (r *Recording) read(name string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(r.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrMissing
	}
	return data, err
}

func (r *Recording) readJSON(name string, into any) error {
	data, err := r.read(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s is damaged: %w", name, err)
	}
	return nil
}

func (r *Recording) writeJSON(name string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return r.write(name, append(data, '\n'))
}

// write replaces a file in one step, with mode 0600.
func (r *Recording) write(name string, data []byte) error {
	return atomicfile.Write(filepath.Join(r.dir, name), data, 0o600)
}
