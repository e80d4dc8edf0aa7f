package engine_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

var (
	optionalField = regexp.MustCompile(`\?: `)
	placeholder   = regexp.MustCompile(`(?m)(\[\.\.\..*\]|\{\[string\]: .*\}|\bstring|\bnumber|\bbool|\b_)(,?)$`)
)

// fillIn does what a reader of a skeleton would: it sets every field to a value of the type shown.
func fillIn(skeleton string) string {
	return placeholder.ReplaceAllStringFunc(optionalField.ReplaceAllString(skeleton, ": "), func(typ string) string {
		value := map[byte]string{'[': "[]", '{': "{}", 's': `"x"`, 'n': "1", 'b': "true", '_': "1"}[typ[0]]
		return value + typ[len(strings.TrimSuffix(typ, ",")):]
	})
}

// wantSkeletonsToValidate declares every installed type from its page alone.
func (e *estate) wantSkeletonsToValidate(requiredOnly bool) {
	e.t.Helper()
	all, err := e.Schema(e.t.Context(), operator, engine.SchemaRequest{})
	e.must(err)
	files, declared := map[string]string{}, 0
	for i, listing := range all.Matches {
		found, err := e.Schema(e.t.Context(), operator, engine.SchemaRequest{Type: listing.Name, Required: requiredOnly})
		e.must(err)
		name := filepath.Base(listing.Provider) + ".cue"
		if listing.Kind == "provider" {
			files[name] = "package estate\n\n" + found.Type.Declaration
			continue
		}
		files[name] += strings.Replace(fillIn(found.Type.Skeleton), "example:", fmt.Sprintf("example%d:", i), 1)
		declared++
	}
	for name, text := range files {
		e.write(name, text)
	}
	v, err := e.Validate(e.t.Context(), operator, engine.Inputs{})
	e.must(err)
	if !v.Valid || v.Resources+v.DataSources+v.Ephemerals+v.Calls != declared || declared == 0 {
		e.t.Errorf("of %d skeletons: %+v", declared, v)
	}
}

func TestEverySkeletonValidatesOnceFilledIn(t *testing.T) {
	c := newCheckout(t, "").withRealProviders()
	for _, name := range []string{"random", "local", "tls", "null", "time", "postgresql"} {
		c.write(name+".cue", fmt.Sprintf("package estate\nimport \"pravo.dev/providers/hashicorp/%s:p\"\n", name))
	}
	c.init(engine.InitRequest{})
	c.wantSkeletonsToValidate(true)
	c.wantSkeletonsToValidate(false)
}
