package handover

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
)

const (
	// oldestWriter is the version that a file claims when no imported one has given any: OpenTofu's first.
	oldestWriter = "1.6.0"
	mostVersions = 32
)

// OriginOf returns what a state remembers of the file that it was imported from.
func OriginOf(file *tfstate.File, key secrets.Key) *state.Origin {
	origin := &state.Origin{
		Lineage:  file.Lineage,
		Serial:   file.Serial,
		Writer:   file.Writer,
		Sources:  map[string]string{},
		Versions: []state.FileVersion{{Serial: file.Serial, Digest: digest(file, key)}},
	}
	for _, object := range file.Objects {
		origin.Sources[addr.ProviderKey(object.Provider.Source)] = object.Provider.Source
	}
	return origin
}

// Stamp makes a file the next version of the origin, which may be nil, and returns the origin that knows of it.
//
// The serial rises by no more than one for each export with other content, so that
// tofu state push still refuses the file if OpenTofu has gone on writing the state meanwhile.
func Stamp(file *tfstate.File, origin *state.Origin, key secrets.Key) *state.Origin {
	next := *cmp.Or(origin, new(state.Origin))
	next.Lineage = cmp.Or(next.Lineage, newLineage())
	version := state.FileVersion{Serial: next.Serial + 1, Digest: digest(file, key)}
	if count := len(next.Versions); count > 0 && next.Versions[count-1].Serial > next.Serial {
		last := next.Versions[count-1]
		version.Serial = last.Serial
		if version != last {
			version.Serial++
		}
	}
	if !slices.Contains(next.Versions, version) {
		next.Versions = slices.Concat(next.Versions, []state.FileVersion{version})
	}
	if len(next.Versions) > mostVersions {
		next.Versions = slices.Delete(next.Versions, 1, 2) // The first may be the one that was imported.
	}
	file.Lineage = next.Lineage
	file.Serial = version.Serial
	file.Writer = cmp.Or(next.Writer, oldestWriter)
	return &next
}

func newLineage() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

// Kinship is how a state file stands to an estate.
type Kinship int

const (
	// Known is a file that was imported or exported, or an earlier version than the one that was imported.
	Known Kinship = iota
	// MovedOn is a later version that another program wrote.
	MovedOn
	// Unrelated is a file of another lineage.
	Unrelated
)

// Compare tells how a file stands to the estate of an origin, which may be nil.
func Compare(file *tfstate.File, origin *state.Origin, key secrets.Key) Kinship {
	if origin == nil || origin.Lineage != file.Lineage {
		return Unrelated
	}
	content := digest(file, key)
	same := func(version state.FileVersion) bool { return version.Digest == content }
	if file.Serial < origin.Serial || slices.ContainsFunc(origin.Versions, same) {
		return Known
	}
	return MovedOn
}

// digest covers the objects and outputs of a file, and nothing that writing it again would change.
func digest(file *tfstate.File, key secrets.Key) string {
	var parts [][]byte
	for _, object := range slices.SortedFunc(slices.Values(file.Objects), tfstate.CompareObjects) {
		place := fmt.Appendf(nil, "%s %s %t", object.Address.Addr(), object.Deposed, object.Tainted)
		parts = append(parts, place, canonical(object.Attributes))
	}
	for _, name := range slices.Sorted(maps.Keys(file.Outputs)) {
		parts = append(parts, []byte(name), canonical(file.Outputs[name].Value))
	}
	return hex.EncodeToString(key.Sum("state file", parts...)[:16])
}

// canonical gives JSON without layout, and with one spelling of the characters that encoders escape or not.
func canonical(text json.RawMessage) []byte {
	out, _ := json.Marshal(text) // It has been read as JSON.
	return out
}
