package plan

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

const fileFormat = "plangate-plan"

// File is the content of a plan file: a plan, its source, and which parts were applied.
type File struct {
	Body    json.RawMessage `json:"plan"`
	Digest  string          `json:"digest"`
	Verdict report.Verdict  `json:"verdict"`
	Dir     string          `json:"dir"`
	Source  []SourceFile    `json:"source"`
	// Applied maps each change that was carried out to the revision it wrote.
	Applied map[addr.Addr]uint64 `json:"applied,omitempty"`

	header  fileHeader
	payload []byte
}

// SourceFile is one file of the source that a plan was made from.
type SourceFile struct {
	Path string `json:"path"`
	Hash string `json:"hash"`
	Data []byte `json:"data"`
}

// fileHeader is a plan file's first line. The checksum tells damage from forgery without a
// state; the seal needs the estate's key, so an edited file is never applied.
type fileHeader struct {
	Format   string `json:"format"`
	Version  int    `json:"version"`
	Estate   string `json:"estate"`
	Checksum string `json:"sha256"`
	Seal     []byte `json:"seal"`
}

// NewFile packs an encoded plan with its source.
func NewFile(body []byte, digest string, verdict report.Verdict, src *snapshot.Snapshot) *File {
	f := &File{Body: body, Digest: digest, Verdict: verdict, Dir: src.Dir}
	for _, file := range src.Files {
		f.Source = append(f.Source, SourceFile{Path: file.Path, Hash: file.Hash, Data: file.Data})
	}
	return f
}

// Snapshot returns the source that the plan was made from.
func (f *File) Snapshot() *snapshot.Snapshot {
	files := make([]snapshot.File, len(f.Source))
	for i, file := range f.Source {
		files[i] = snapshot.File{Path: file.Path, Hash: file.Hash, Data: file.Data}
	}
	return snapshot.New(f.Dir, files)
}

// Encode seals the file for one estate.
func (f *File) Encode(estate string, key secrets.Key) ([]byte, error) {
	payload, err := json.Marshal(f)
	if err != nil {
		return nil, err
	}
	header, err := json.Marshal(fileHeader{
		Format:   fileFormat,
		Version:  version,
		Estate:   estate,
		Checksum: checksum(payload),
		Seal:     key.Sum("plan file", payload),
	})
	return bytes.Join([][]byte{header, payload, nil}, []byte("\n")), err
}

func checksum(payload []byte) string {
	sum := sha256.Sum256(payload)
	return hex.EncodeToString(sum[:])
}

// IsFile reports whether data begins as a plan file does, whatever follows.
func IsFile(data []byte) bool { return bytes.HasPrefix(data, []byte(`{"format":"`+fileFormat)) }

// DecodeFile reads a plan file. Nothing in it may be acted on before Verify has passed.
func DecodeFile(name string, data []byte) (*File, error) {
	line, payload, _ := bytes.Cut(data, []byte("\n"))
	f := &File{payload: bytes.TrimSpace(payload)}
	whole := json.Unmarshal(line, &f.header) == nil
	switch {
	case f.header.Format != fileFormat && !IsFile(line):
		return nil, fault.New(fault.InvalidArgument, "Give a file that plangate plan --out wrote.",
			"%s is not a plan file", name)
	case f.header.Version > version:
		return nil, tooNew(f.header.Version, version)
	case !whole || checksum(f.payload) != f.header.Checksum || json.Unmarshal(f.payload, f) != nil:
		return nil, fault.New(fault.InvalidArgument, "Copy the file again, or make a new plan.",
			"the plan file %s is damaged: it was cut short or edited after it was saved", name)
	}
	return f, nil
}

// Verify checks that the file was saved from this estate and not changed since.
func (f *File) Verify(name, estate string, key secrets.Key) error {
	if f.header.Estate != estate {
		return Stale("", []string{"the plan was made for another estate's state"})
	}
	if !hmac.Equal(f.header.Seal, key.Sum("plan file", f.payload)) {
		return fault.New(fault.InvalidArgument, "Make a new plan.", "the plan file %s was edited after it was saved",
			name)
	}
	return nil
}
