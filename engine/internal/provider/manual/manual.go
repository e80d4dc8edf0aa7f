package manual

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/sys/suggest"
)

// The kinds of entries, beside those of package schema.
const (
	kindFunction = "function"
	kindProvider = "provider"
)

// Provider is an installed provider.
type Provider struct {
	Source, Version string
	Schema          *schema.Provider
}

// Listing names one type of an installed provider.
type Listing struct {
	// Name is the name to look it up by.
	Name string `json:"name"`
	// Kind is resource, data, ephemeral, function or provider.
	Kind     string `json:"kind"`
	Provider string `json:"provider"`
	// Description is only the first sentence in a list of matches.
	Description string `json:"description,omitempty"`
}

// entry is a type whose schema has not been decoded yet.
type entry struct {
	provider        Provider
	kind, typ, name string
}

// index lists every type. Where providers share a name, all but the first have their source before it.
func index(providers []Provider) []entry {
	var entries []entry
	taken := map[string]bool{}
	add := func(p Provider, kind string, types ...string) {
		for _, typ := range types {
			name := strings.TrimPrefix(kind+"."+typ, "resource.")
			if taken[name] {
				name = p.Source + ":" + name
			}
			taken[name] = true
			entries = append(entries, entry{provider: p, kind: kind, typ: typ, name: name})
		}
	}
	for _, p := range providers {
		add(p, kindProvider, path.Base(p.Source))
		for _, kind := range []schema.Kind{schema.Resource, schema.Data, schema.Ephemeral} {
			add(p, string(kind), p.Schema.Names(kind)...)
		}
		add(p, kindFunction, slices.Sorted(maps.Keys(p.Schema.Functions))...)
	}
	return entries
}

// block returns the entry's attributes; a function has only its description there.
func (e entry) block() *schema.Block {
	switch e.kind {
	case kindProvider:
		return e.provider.Schema.Config
	case kindFunction:
		return &schema.Block{Description: e.provider.Schema.Functions[e.typ].Description}
	}
	if t := e.provider.Schema.Type(schema.Kind(e.kind), e.typ); t != nil {
		return t.Block
	}
	return &schema.Block{}
}

func (e entry) listing() Listing {
	return Listing{
		Name:        e.name,
		Kind:        e.kind,
		Provider:    e.provider.Source,
		Description: strings.TrimSpace(e.block().Description),
	}
}

// Search lists the types that have every word of text in their name, provider or description, best matches first.
func Search(providers []Provider, text string) []Listing {
	words := strings.Fields(strings.ToLower(text))
	hasAll := func(text string) bool {
		text = strings.ToLower(text)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
	var byName, byDescription []Listing
	for _, e := range index(providers) {
		listing := e.listing()
		described := hasAll(listing.Name + " " + listing.Provider + " " + listing.Description)
		listing.Description = firstSentence(listing.Description)
		if hasAll(listing.Name) {
			byName = append(byName, listing)
		} else if described {
			byDescription = append(byDescription, listing)
		}
	}
	if len(words) > 0 {
		slices.SortStableFunc(byName, func(a, b Listing) int { return cmp.Compare(len(a.Name), len(b.Name)) })
	}
	return append(byName, byDescription...)
}

// callout matches the notes and warnings that a description may begin with.
var callout = regexp.MustCompile(`(?s)^(?:[-~!]>.*?\n\n\s*)+`)

func firstSentence(text string) string {
	paragraph, _, _ := strings.Cut(callout.ReplaceAllString(text, ""), "\n\n")
	text = strings.Join(strings.Fields(paragraph), " ")
	if sentence, _, cut := strings.Cut(text, ". "); cut {
		return sentence + "."
	}
	return text
}

// find returns the entry that name starts with, and the path of nested blocks that follows.
// A kind may be left out where that is unambiguous, or a resource is meant.
func find(providers []Provider, name string) (entry, string, error) {
	entries := index(providers)
	for _, spelling := range []func(entry) string{
		func(e entry) string { return e.name },
		func(e entry) string { return e.kind + "." + e.typ },
		func(e entry) string { return e.typ },
	} {
		for _, e := range entries {
			if rest, ok := strings.CutPrefix(name+".", spelling(e)+"."); ok {
				return e, strings.TrimSuffix(rest, "."), nil
			}
		}
	}
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.name
	}
	return entry{}, "", notFound("no installed provider has a type", name, names,
		"Search for it. The types of another provider appear once "+
			"a human has run: plangate init --provider NAMESPACE/TYPE")
}

func notFound(what, name string, candidates []string, next string) error {
	if nearest := suggest.Nearest(name, candidates); nearest != "" {
		return fault.New(fault.NotFound, next, "%s %.200q; did you mean %s?", what, name, nearest)
	}
	return fault.New(fault.NotFound, next, "%s %.200q", what, name)
}
