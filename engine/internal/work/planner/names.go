package planner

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
var valueProviders = []string{"builtin", "local", "archive", "random", "tls", "time", "null"}

// placeholderIDs are what providers give an object that has no id.
var placeholderIDs = []string{"", "-", "none"}

// texts holds the top-level attributes of an object that are known strings.
type texts map[string]string

func textsOf(object cty.Value) texts {
	found := texts{}
	if object == cty.NilVal || object.IsNull() {
		return found
	}
	for attribute, v := range values.Plain(object).AsValueMap() {
		if v.IsKnown() && !v.IsNull() && v.Type() == cty.String {
			found[attribute] = v.AsString()
		}
	}
	return found
}

func recordedTexts(record *state.Record) texts {
	var attributes map[string]json.RawMessage
	if record.Object == nil || json.Unmarshal(record.Object.Attributes, &attributes) != nil {
		return nil
	}
	found := texts{}
	for attribute, raw := range attributes {
		var text string
		if raw[0] == '"' && json.Unmarshal(raw, &text) == nil {
			found[attribute] = text
		}
	}
	return found
}

// name is one thing by which the world knows an object. Objects that share one are, or overwrite, each other.
type name struct {
	kind nameKind
	// key is what is compared. It may hold a secret, so no message shows it.
	key string
}

type nameKind string

const (
	fileName nameKind = "file"
	idName   nameKind = "id"
)

// slot returns the place in a tree beneath which the name's holders stand.
func (n name) slot() addr.Addr { return addr.Addr(strconv.Quote(string(n.kind) + " " + n.key)) }

// pattern lists, sorted, the attributes that a type's ids are made of. A new object's id is seldom known
// in its plan, but these are: if the role "app" has the id "app", a second role of that name has it too.
type pattern []string

// patternOf finds the configured attributes that make up a record's id, apart from punctuation. It may find none.
func patternOf(record *state.Record, object texts) pattern {
	rest := object["id"]
	if slices.Contains(placeholderIDs, rest) {
		return nil
	}
	// The longest values go first. Of equal ones, name is the likeliest to be meant.
	configured := slices.Sorted(maps.Keys(record.AttributeHashes))
	if at := slices.Index(configured, "name"); at >= 0 {
		configured = slices.Concat([]string{"name"}, configured[:at], configured[at+1:])
	}
	slices.SortStableFunc(configured, func(a, b string) int { return cmp.Compare(len(object[b]), len(object[a])) })
	var parts pattern
	for _, attribute := range configured {
		if value := object[attribute]; value != "" && strings.Contains(rest, value) {
			rest = strings.Replace(rest, value, "\x00", 1)
			parts = append(parts, attribute)
		}
	}
	if strings.ContainsFunc(rest, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return nil
	}
	slices.Sort(parts)
	return parts
}

// namer finds the names of objects.
type namer struct {
	root string
	// dirs remembers where each directory really is, so that many files in one cost one look.
	dirs map[string]string
}

func newNamer(root string) namer { return namer{root: root, dirs: map[string]string{}} }

// file returns the same name for every spelling of a path.
func (n namer) file(spelt string) name {
	dir, base := filepath.Split(realpath.Under(n.root, filepath.FromSlash(spelt)))
	if n.dirs[dir] == "" {
		n.dirs[dir] = realpath.Of(dir)
	}
	return name{fileName, filepath.Join(n.dirs[dir], base)}
}

// hasNames reports whether objects of a type stand for anything in the world.
func hasNames(provider, typ string) bool {
	return fileAttributes[typ] != "" || !slices.Contains(valueProviders, path.Base(addr.ProviderKey(provider)))
}

// of lists the names of an object, as far as its attributes are known.
func (n namer) of(provider, typ string, object texts, patterns []pattern) []name {
	if attribute := fileAttributes[typ]; attribute != "" {
		if object[attribute] == "" {
			return nil
		}
		return []name{n.file(object[attribute])}
	}
	if !hasNames(provider, typ) {
		return nil
	}
	var names []name
	family := addr.ProviderKey(provider) + " " + typ
	if id := object["id"]; !slices.Contains(placeholderIDs, id) {
		names = append(names, name{idName, family + " " + strconv.Quote(id)})
	}
	for _, attributes := range patterns {
		key := family
		for _, attribute := range attributes {
			key += " " + attribute + "=" + strconv.Quote(object[attribute])
		}
		unset := func(attribute string) bool { return object[attribute] == "" }
		if len(attributes) > 0 && !slices.ContainsFunc(attributes, unset) {
			names = append(names, name{idName, key})
		}
	}
	return names
}

// ofRecord lists the names of a recorded object, with the pattern of its id. The record may be nil.
func (n namer) ofRecord(record *state.Record) ([]name, pattern) {
	if record == nil || record.Mode != report.Managed || !hasNames(record.Provider, record.Type) {
		return nil, nil
	}
	object := recordedTexts(record)
	own := patternOf(record, object)
	return n.of(record.Provider, record.Type, object, []pattern{own}), own
}

// nameIndex finds the records that have a name. It is immutable.
// Only a plan that gives or takes a name brings it up to date, so no other pays for it.
type nameIndex struct {
	state *state.Snapshot
	// holders has an entry at each name's slot, followed by a dot and the address of a record that has it.
	holders addr.Tree[addr.Addr]
	// entries lists each record's places in holders.
	entries addr.Tree[[]addr.Addr]
	// patterns holds every pattern that has been seen, by type.
	patterns map[string][]pattern
}

func (x nameIndex) advance(records *state.Snapshot, n namer) nameIndex {
	if x.state == records {
		return x
	}
	holders := x.holders.Edit()
	entries := x.entries.Edit()
	patterns := map[string][]pattern{}
	maps.Copy(patterns, x.patterns)
	for _, a := range records.Since(x.state) {
		old, _ := entries.Get(a)
		for _, entry := range old {
			holders.Delete(entry)
		}
		entries.Delete(a)
		record, _ := records.Records.Get(a)
		names, own := n.ofRecord(record)
		var added []addr.Addr
		for _, held := range names {
			entry := held.slot() + "." + a
			holders.Set(entry, a)
			added = append(added, entry)
		}
		if len(added) > 0 {
			entries.Set(a, added)
		}
		isOwn := func(other pattern) bool { return slices.Equal(other, own) }
		if len(own) > 0 && !slices.ContainsFunc(patterns[record.Type], isOwn) {
			patterns[record.Type] = append(slices.Clip(patterns[record.Type]), own)
		}
	}
	return nameIndex{state: records, holders: holders.Done(), entries: entries.Done(), patterns: patterns}
}
