package tfstate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
)

const (
	nextPull    = `Give what "tofu state pull" or "terraform state pull" prints.`
	nextUpgrade = `Have the Terraform or OpenTofu that manages it write it anew, with "apply -refresh-only" ` +
		"in version 0.15 or later."
)

// Decode reads and checks a whole state file. Its errors call the file by name.
func Decode(name string, data []byte) (*File, error) {
	d := decoder{name: name, data: bytes.TrimPrefix(data, []byte("\uFEFF"))}
	if err := d.checkFormat(); err != nil {
		return nil, err
	}
	var stored storedFile
	if err := json.Unmarshal(d.data, &stored); err != nil {
		return nil, d.unreadable(err)
	}
	file := &File{Writer: stored.Writer, Lineage: stored.Lineage, Serial: stored.Serial, Outputs: stored.Outputs}
	for _, resource := range stored.Resources {
		objects, err := d.objects(resource)
		if err != nil {
			return nil, err
		}
		file.Objects = append(file.Objects, objects...)
	}
	if err := cmp.Or(d.checkRepeats(file.Objects), d.checkOutputs(file.Outputs)); err != nil {
		return nil, err
	}
	return file, nil
}

type decoder struct {
	name string
	data []byte
}

func (d decoder) refuse(next, format string, args ...any) error {
	return fault.New(fault.InvalidArgument, next, "%s %s", d.name, fmt.Sprintf(format, args...))
}

func (d decoder) damaged(format string, args ...any) error {
	return d.refuse(nextPull, "is a damaged state: "+format, args...)
}

// checkFormat refuses whatever is not one whole state of the format that is read here.
func (d decoder) checkFormat() error {
	switch {
	case len(bytes.TrimSpace(d.data)) == 0:
		return d.refuse(nextPull+" It prints nothing when it fails, or finds no state.", "is empty")
	case bytes.HasPrefix(d.data, []byte{0xff, 0xfe}), bytes.HasPrefix(d.data, []byte{0xfe, 0xff}):
		return d.refuse("Save it as UTF-8.", "is in UTF-16, as PowerShell's > writes it")
	}
	var head struct {
		Version   *int            `json:"version"`
		Encrypted json.RawMessage `json:"encrypted_data"`
		Backend   json.RawMessage `json:"backend"`
		Lineage   *string         `json:"lineage"`
	}
	stream := json.NewDecoder(bytes.NewReader(d.data))
	if err := stream.Decode(&head); err != nil {
		return d.unreadable(err)
	}
	switch rest := bytes.TrimSpace(d.data[stream.InputOffset():]); {
	case head.Encrypted != nil:
		return d.refuse(`Give what "tofu state pull" prints, which is decrypted.`, "is an encrypted state")
	case head.Version == nil:
		return d.refuse(nextPull, "is not a state of OpenTofu or Terraform: it has no format version")
	case head.Backend != nil:
		return d.refuse(nextPull, "holds only the settings of a backend, and not the state")
	case *head.Version < formatVersion:
		return d.refuse(`Give what "tofu state pull" prints after an apply, which is in format 4.`,
			"is a state in the older format %d, and only format %d is read", *head.Version, formatVersion)
	case *head.Version > formatVersion:
		return d.refuse("Upgrade plangate.",
			"is a state in the newer format %d, and only format %d is read", *head.Version, formatVersion)
	case head.Lineage == nil:
		return d.refuse(nextPull, "is not a state of OpenTofu or Terraform: it has no lineage")
	case len(rest) > 0:
		return d.damaged("more text follows its end at %s", d.position(stream.InputOffset()))
	}
	return nil
}

// unreadable words an error of the JSON decoder, whose own words may quote the file.
func (d decoder) unreadable(err error) error {
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return d.refuse("Copy or pull it again.", "is cut short: it ends at %s", d.position(int64(len(d.data))))
	case isSyntax:
		return d.refuse(nextPull, "is not a state: it is not JSON at %s", d.position(syntax.Offset-1))
	case isMistyped && mistyped.Field == "":
		return d.refuse(nextPull, "is not a state: it is not a JSON object")
	case isMistyped:
		return d.damaged("%s has a value of the wrong kind at %s", mistyped.Field, d.position(mistyped.Offset))
	case errors.Is(err, errStep):
		return d.damaged("%v", errStep)
	default:
		return d.damaged("the private data of an object is not base64")
	}
}

func (d decoder) position(offset int64) string {
	before := d.data[:max(0, min(offset, int64(len(d.data))))]
	line := bytes.Count(before, []byte("\n")) + 1
	return fmt.Sprintf("line %d, column %d", line, len(before)-bytes.LastIndexByte(before, '\n'))
}

func (d decoder) objects(resource storedResource) ([]Object, error) {
	if resource.Mode == "ephemeral" {
		return nil, nil // One release of OpenTofu left these in the file. They stand for no object.
	}
	whole := Address{
		Module: addr.Addr(resource.Module), Mode: report.Mode(resource.Mode), Type: resource.Type, Name: resource.Name,
	}
	spelt, err := addr.ParseTofu(string(whole.Resource()))
	split, ok := SplitAddress(spelt)
	if err != nil || !ok || split.Mode != whole.Mode || split.Type != whole.Type || split.Name != whole.Name {
		return nil, d.damaged("%q, of mode %q, is not the address of a resource", whole.Resource(), resource.Mode)
	}
	objects := make([]Object, len(resource.Instances))
	for i, instance := range resource.Instances {
		address := split
		address.Key, ok = decodeKey(instance.Key)
		if !ok {
			return nil, d.damaged("an index_key of %s is neither a string nor a whole number", spelt)
		}
		objects[i], err = d.object(address, cmp.Or(instance.Provider, resource.Provider), instance)
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func decodeKey(raw json.RawMessage) (*addr.Step, bool) {
	if isNull(raw) {
		return nil, true
	}
	var key addr.Step
	if json.Unmarshal(raw, &key.Label) == nil {
		key.IsKey = true
		return &key, true
	}
	var index int32
	err := json.Unmarshal(raw, &index)
	return &addr.Step{IsIndex: true, Index: int(index)}, err == nil && index >= 0
}

func isNull(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "null" }

func (d decoder) object(address Address, providerText string, stored storedInstance) (Object, error) {
	a := address.Addr()
	provider, ok := SplitProvider(providerText)
	switch {
	case strings.Contains(provider.Source, "/-/"), !ok && strings.Contains(providerText, "provider."):
		return Object{}, d.refuse(nextUpgrade, "is an older state: it does not say where the provider of %s is from", a)
	case !ok || strings.Count(provider.Source, "/") != 2:
		return Object{}, d.damaged("%s has the provider %q, which is not the address of one", a, providerText)
	case isNull(stored.Attributes) && !isNull(stored.FlatAttributes):
		return Object{}, d.refuse(nextUpgrade, "is an older state: %s is as Terraform 0.11 wrote it", a)
	case !bytes.HasPrefix(stored.Attributes, []byte("{")):
		return Object{}, d.damaged("%s has no attributes", a)
	case stored.Status != "" && stored.Status != statusTainted:
		return Object{}, d.damaged("%s has the unknown status %q", a, stored.Status)
	case stored.SchemaVersion < 0 || stored.IdentityVersion < 0:
		return Object{}, d.damaged("%s has a schema version below zero", a)
	}
	object := Object{
		Address:             address,
		Provider:            provider,
		Deposed:             stored.Deposed,
		Tainted:             stored.Status == statusTainted,
		Attributes:          compact(stored.Attributes),
		SchemaVersion:       stored.SchemaVersion,
		Sensitive:           stored.Sensitive,
		Private:             stored.Private,
		Identity:            compact(stored.Identity),
		IdentityVersion:     stored.IdentityVersion,
		CreateBeforeDestroy: stored.CreateBeforeDestroy,
		SkipDestroy:         stored.SkipDestroy,
	}
	for _, text := range stored.Dependencies {
		dependency, err := addr.ParseTofu(text)
		if err != nil {
			return Object{}, d.damaged("%s depends on %q, which is not an address", a, text)
		}
		object.Dependencies = append(object.Dependencies, dependency.WithoutKeys())
	}
	return object, nil
}

// compact drops the layout of JSON that has been read once already. It gives nil for null.
func compact(raw json.RawMessage) json.RawMessage {
	var out bytes.Buffer
	if isNull(raw) || json.Compact(&out, raw) != nil {
		return nil
	}
	return out.Bytes()
}

func (d decoder) checkRepeats(objects []Object) error {
	type place struct {
		instance addr.Addr
		deposed  string
	}
	seen := make(map[place]bool, len(objects))
	for _, object := range objects {
		at := place{object.Address.Addr(), object.Deposed}
		if seen[at] {
			return d.damaged("%s is in it twice", at.instance)
		}
		seen[at] = true
	}
	return nil
}

func (d decoder) checkOutputs(outputs map[string]Output) error {
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		if a, err := addr.ParseTofu(name); err != nil || string(a) != name || len(a.Steps()) != 1 {
			return d.damaged("%q is not the name of an output", name)
		}
		t, err := ctyjson.UnmarshalType(outputs[name].Type)
		if err == nil {
			_, err = ctyjson.Unmarshal(outputs[name].Value, t)
		}
		if err != nil {
			return d.damaged("the value of the output %s does not fit its type", name)
		}
	}
	return nil
}
