package naming

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

// fileAttributes gives, for the types that write a local file, the attribute that holds its path.
var fileAttributes = map[string]string{
	"local_file": "filename", "local_sensitive_file": "filename", "builtin_file": "path", "archive_file": "output_path",
}

// valueProviders make values and files. Their ids are hashes or random, and name nothing in the world.
var valueProviders = []string{
	"builtin", "local", "archive", "random", "tls", "time", "null", "terraform", "template", "cloudinit",
}

// placeholderIDs are what providers give an object that has no id.
var placeholderIDs = []string{"-", "none"}

// partFlags are set to false on a resource that manages only its own part of the object whose id it has.
// Any number of vault_identity_group_policies with exclusive: false have the id of their one group.
var partFlags = []string{"exclusive", "authoritative"}

// Texts holds the top-level attributes of an object that are known strings, and those of partFlags that are false.
type Texts map[string]string

// TextsOf returns those of an object, which may be absent.
func TextsOf(object cty.Value) Texts {
	found := Texts{}
	if object == cty.NilVal || object.IsNull() {
		return found
	}
	for attribute, v := range values.Plain(object).AsValueMap() {
		if v.IsKnown() && !v.IsNull() && v.Type() == cty.String {
			found[attribute] = v.AsString()
		}
		if slices.Contains(partFlags, attribute) && v.RawEquals(cty.False) {
			found[attribute] = "false"
		}
	}
	return found
}

// Recorded returns those of a record's object. It needs no schema.
func Recorded(record *state.Record) Texts {
	var attributes map[string]json.RawMessage
	if record.Object == nil || json.Unmarshal(record.Object.Attributes, &attributes) != nil {
		return nil
	}
	found := Texts{}
	for attribute, raw := range attributes {
		var text string
		if raw[0] == '"' && json.Unmarshal(raw, &text) == nil {
			found[attribute] = text
		}
		if slices.Contains(partFlags, attribute) && string(raw) == "false" {
			found[attribute] = "false"
		}
	}
	return found
}

// Name is one thing by which the world knows an object. Objects that share one are, or overwrite, each other.
type Name struct {
	Kind Kind
	// key is what is compared. It may hold a secret, so no message shows it.
	key string
}

// Kind says, in a word for messages, what a name is.
type Kind string

// The kinds.
const (
	File Kind = "file"
	ID   Kind = "id"
)

// Pattern lists, sorted, the attributes that a type's ids are made of, and those that say within what an id counts.
// A new object's id is seldom known in its plan, but these are:
// if the role "app" has the id "app", a second role of that name has it too.
type Pattern []string

// Equal reports whether two patterns list the same attributes.
func (p Pattern) Equal(other Pattern) bool { return slices.Equal(p, other) }

// patternOf finds the configured attributes that make up a record's id, apart from punctuation. It may find none.
func patternOf(record *state.Record, object Texts) Pattern {
	rest := object.ID()
	if rest == "" {
		return nil
	}
	// The longest values go first. Of equal ones, name is the likeliest to be meant.
	configured := slices.Sorted(maps.Keys(record.AttributeHashes))
	if at := slices.Index(configured, "name"); at >= 0 {
		configured = slices.Concat([]string{"name"}, configured[:at], configured[at+1:])
	}
	slices.SortStableFunc(configured, func(a, b string) int { return cmp.Compare(len(object[b]), len(object[a])) })
	var parts Pattern
	for _, attribute := range configured {
		if value := object[attribute]; value != "" && strings.Contains(rest, value) {
			rest = strings.Replace(rest, value, "\x00", 1)
			parts = append(parts, attribute)
		}
	}
	isText := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	if len(parts) == 0 || strings.ContainsFunc(rest, isText) {
		return nil
	}
	parts = append(parts, containersOf(record, object)...)
	slices.Sort(parts)
	return slices.Compact(parts)
}

// Namer finds the names of objects.
type Namer struct {
	root string
	// dirs remembers where each directory really is, so that many files in one cost one look.
	dirs map[string]string
}

// New returns a Namer whose relative paths start at root. It is not safe for concurrent use.
func New(root string) Namer { return Namer{root: root, dirs: map[string]string{}} }

// File returns the same name for every spelling of a path.
func (n Namer) File(spelt string) Name {
	dir, base := filepath.Split(realpath.Under(n.root, filepath.FromSlash(spelt)))
	if n.dirs[dir] == "" {
		n.dirs[dir] = realpath.Of(dir)
	}
	return Name{File, filepath.Join(n.dirs[dir], base)}
}

// HasNames reports whether objects of a type stand for anything in the world.
func HasNames(provider, typ string) bool {
	return fileAttributes[typ] != "" || !slices.Contains(valueProviders, path.Base(addr.ProviderKey(provider)))
}

// Of lists the names of an object, as far as its attributes are known.
func (n Namer) Of(provider, typ string, object Texts, patterns []Pattern) []Name {
	if attribute := fileAttributes[typ]; attribute != "" {
		if object[attribute] == "" {
			return nil
		}
		return []Name{n.File(object[attribute])}
	}
	if object.isPart() || !HasNames(provider, typ) {
		return nil
	}
	var names []Name
	family := addr.ProviderKey(provider) + " " + typ
	if id := object.ID(); id != "" {
		names = append(names, Name{ID, family + " " + strconv.Quote(id)})
	}
	for _, attributes := range patterns {
		key := family
		for _, attribute := range attributes {
			key += " " + attribute + "=" + strconv.Quote(object[attribute])
		}
		unset := func(attribute string) bool { return object[attribute] == "" }
		if len(attributes) > 0 && !slices.ContainsFunc(attributes, unset) {
			names = append(names, Name{ID, key})
		}
	}
	return names
}

// OfRecord lists the names of a recorded object, with the pattern of its id. The record may be nil.
func (n Namer) OfRecord(record *state.Record) ([]Name, Pattern) {
	if record == nil || record.Mode != report.Managed || !HasNames(record.Provider, record.Type) {
		return nil, nil
	}
	object := Recorded(record)
	own := patternOf(record, object)
	return n.Of(record.Provider, record.Type, object, []Pattern{own}), own
}

// FileAttribute returns the attribute that holds the path of the file which a type writes, or "".
func FileAttribute(typ string) string { return fileAttributes[typ] }

// ID returns the object's id, or "" if it has none or only a placeholder.
func (t Texts) ID() string {
	if slices.Contains(placeholderIDs, t["id"]) {
		return ""
	}
	return t["id"]
}

// isPart reports whether the resource says that it manages only its own part of the object whose id it has.
func (t Texts) isPart() bool {
	return slices.ContainsFunc(partFlags, func(flag string) bool { return t[flag] == "false" })
}
