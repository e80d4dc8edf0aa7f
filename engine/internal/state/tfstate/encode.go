package tfstate

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Encode returns the text of the file.
func (f *File) Encode() ([]byte, error) {
	stored := storedFile{
		Version: formatVersion, Writer: f.Writer, Serial: f.Serial, Lineage: f.Lineage,
		Outputs: f.Outputs, Resources: []storedResource{},
	}
	if stored.Outputs == nil {
		stored.Outputs = map[string]Output{}
	}
	objects := slices.SortedFunc(slices.Values(f.Objects), CompareObjects)
	for len(objects) > 0 {
		count := 1
		for count < len(objects) && compareResources(objects[0].Address, objects[count].Address) == 0 {
			count++
		}
		stored.Resources = append(stored.Resources, encodeResource(objects[:count]))
		objects = objects[count:]
	}
	data, err := json.MarshalIndent(stored, "", "  ")
	return append(data, '\n'), err
}

// CompareObjects orders objects as a state file lists them.
func CompareObjects(a, b Object) int {
	return cmp.Or(CompareAddresses(a.Address, b.Address), cmp.Compare(a.Deposed, b.Deposed))
}

// CompareAddresses orders instances by module, resource and key, with x[2] before x[10].
func CompareAddresses(a, b Address) int {
	keyOfA := cmp.Or(a.Key, &addr.Step{Index: -1})
	keyOfB := cmp.Or(b.Key, &addr.Step{Index: -1})
	return cmp.Or(
		compareResources(a, b), cmp.Compare(keyOfA.Index, keyOfB.Index), cmp.Compare(keyOfA.Label, keyOfB.Label))
}

func compareResources(a, b Address) int {
	return cmp.Or(
		cmp.Compare(a.Module, b.Module), cmp.Compare(a.Mode, b.Mode),
		cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name))
}

// encodeResource takes the objects of one resource.
func encodeResource(objects []Object) storedResource {
	address := objects[0].Address
	resource := storedResource{
		Module: string(address.Module), Mode: string(address.Mode), Type: address.Type, Name: address.Name,
	}
	// The format has room for one provider's block. Only its keys may differ from one instance to the next.
	keyed := slices.IndexFunc(objects, func(o Object) bool { return o.Provider.Key != nil })
	if keyed < 0 {
		resource.Provider = objects[0].Provider.String()
	}
	for _, object := range objects {
		instance := encodeInstance(object)
		if keyed >= 0 {
			provider := objects[keyed].Provider
			provider.Key = cmp.Or(object.Provider.Key, provider.Key)
			instance.Provider = provider.String()
		}
		resource.Instances = append(resource.Instances, instance)
	}
	return resource
}

func encodeInstance(object Object) storedInstance {
	instance := storedInstance{
		Key:                 KeyJSON(object.Address.Key),
		Deposed:             object.Deposed,
		SchemaVersion:       object.SchemaVersion,
		Attributes:          object.Attributes,
		Sensitive:           append([]Path{}, object.Sensitive...),
		IdentityVersion:     object.IdentityVersion,
		Identity:            object.Identity,
		Private:             object.Private,
		Dependencies:        addr.Strings(object.Dependencies),
		CreateBeforeDestroy: object.CreateBeforeDestroy,
		SkipDestroy:         object.SkipDestroy,
	}
	if object.Tainted {
		instance.Status = statusTainted
	}
	return instance
}

// KeyJSON writes the key of an instance as a number or a string. It gives nil for none.
func KeyJSON(key *addr.Step) json.RawMessage {
	var data []byte
	switch {
	case key == nil:
	case key.IsIndex:
		data, _ = json.Marshal(key.Index) // A number always marshals.
	default:
		data, _ = json.Marshal(key.Label) // So does a string.
	}
	return data
}
