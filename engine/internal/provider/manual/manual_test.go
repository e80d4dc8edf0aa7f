package manual

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang/cue"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// tree returns a block with ten attributes and, to that depth, two blocks like itself.
func tree(depth int) *schema.Block {
	block := &schema.Block{Attributes: map[string]*schema.Attribute{}}
	for i := range 10 {
		block.Attributes[fmt.Sprint("leaf", i)] = &schema.Attribute{Type: cty.String, Optional: true}
	}
	if depth > 0 {
		branch := &schema.Nested{Nesting: schema.List, Block: tree(depth - 1)}
		block.Blocks = map[string]*schema.Nested{"and": branch, "or": branch}
	}
	return block
}

func providers(t *testing.T) []Provider {
	disk := &schema.Block{
		Description: "-> A note.\n\nStores\nbytes. It spins.",
		Attributes: map[string]*schema.Attribute{
			"id":    {Type: cty.String, Computed: true},
			"label": {Type: cty.Map(cty.String), Optional: true},
			"size":  {Type: cty.Number, Required: true},
		},
		Blocks: map[string]*schema.Nested{"key": {Nesting: schema.List, MinItems: 1, MaxItems: 1, Block: &schema.Block{
			Attributes: map[string]*schema.Attribute{"text": {Type: cty.String, Required: true}},
		}}},
	}
	stored, err := (&schema.Definition{
		Types: map[schema.Kind]map[string]*schema.Type{
			schema.Resource: {"x_disk": {Block: disk}, "x_rule": {Block: tree(6)}},
			schema.Data:     {"x_disk": {Block: disk}, "x_bytes": {Block: tree(0)}},
		},
		Functions: map[string]*schema.Function{"join": {
			Parameters: []schema.Parameter{{Name: "separator", Type: cty.String}}, Variadic: &schema.Parameter{Type: cty.Number}, Result: cty.String,
		}},
	}).Encode()
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := schema.Decode(stored)
	if err != nil {
		t.Fatal(err)
	}
	return []Provider{{Source: "acme/x", Schema: decoded}, {Source: "fork/x", Schema: decoded}}
}

func lookUp(t *testing.T, name string, requiredOnly bool) *Page {
	t.Helper()
	page, err := Lookup(cue.Language{}, providers(t), name, requiredOnly)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func TestSearchPutsMatchesByNameFirst(t *testing.T) {
	want := []Listing{
		{Name: "data.x_bytes", Kind: "data", Provider: "acme/x"},
		{Name: "x_disk", Kind: "resource", Provider: "acme/x", Description: "Stores bytes."},
		{Name: "data.x_disk", Kind: "data", Provider: "acme/x", Description: "Stores bytes."},
	}
	if diff := cmp.Diff(want, Search(providers(t)[:1], "BYTES x")); diff != "" {
		t.Error(diff)
	}
}

func TestEveryListedNameLeadsToItsType(t *testing.T) {
	listed := Search(providers(t), "")
	if len(listed) != 12 {
		t.Errorf("listed %v", listed)
	}
	for _, listing := range listed {
		if page := lookUp(t, listing.Name, false); page.Kind != listing.Kind || page.Provider != listing.Provider {
			t.Errorf("%+v led to %+v", listing, page.Listing)
		}
	}
}

func TestPagesListRequiredAttributesFirst(t *testing.T) {
	for _, c := range []struct {
		name         string
		requiredOnly bool
		want         string
	}{
		{"x_disk", false, "key [{...}]; key.text string; size number; label {[string]: string}; id string; "},
		{"x_disk", true, "key [{...}]; key.text string; size number; "},
		{"resource.x_disk.key", false, "text string; "},
		{"join", false, "args[0] string; args[1:] number; result string; "},
	} {
		got := ""
		for _, a := range lookUp(t, c.name, c.requiredOnly).Attributes {
			got += a.Name + " " + a.Type + "; "
		}
		if got != c.want {
			t.Errorf("%s has %q, want %q", c.name, got, c.want)
		}
	}
}

func TestADeepTypeIsReadInParts(t *testing.T) {
	seen := map[string]bool{}
	for queue := []string{"x_rule"}; len(queue) > 0; queue = queue[1:] {
		page := lookUp(t, queue[0], false)
		if len(page.Attributes) > maxAttributes || len(page.Skeleton) > maxSkeletonBytes {
			t.Fatalf("%s has %d attributes and a skeleton of %d bytes", page.Name, len(page.Attributes), len(page.Skeleton))
		}
		for _, a := range page.Attributes {
			if seen[page.Name+"."+a.Name] = true; a.More != "" {
				queue = append(queue, a.More)
			}
		}
	}
	if blocks := 1<<7 - 1; len(seen) != 10*blocks+blocks-1 {
		t.Errorf("the parts hold %d attributes", len(seen))
	}
}

func TestAMisspeltNameGetsTheNearestOne(t *testing.T) {
	for name, want := range map[string]string{"x_dsk": "did you mean x_disk?", "x_disk.kye": "did you mean key?", "": "has a type"} {
		if _, err := Lookup(cue.Language{}, providers(t), name, false); !fault.Is(err, fault.NotFound) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", name, err)
		}
	}
}
