package policy_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/plangate/plangate/engine" //nolint:depguard // The test holds the rules to the engine's document.
	"github.com/plangate/plangate/policy"
)

func jsonPaths(prefix string, t reflect.Type) []string {
	switch {
	case t == reflect.TypeFor[time.Time]() || t == reflect.TypeFor[json.RawMessage]():
		return nil
	case t.Kind() == reflect.Pointer:
		return jsonPaths(prefix, t.Elem())
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Map:
		return append(jsonPaths(prefix+"*.", t.Elem()), prefix+"*")
	case t.Kind() != reflect.Struct:
		return nil
	}
	var paths []string
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" {
			paths = append(append(paths, prefix+name), jsonPaths(prefix+name+".", field.Type)...)
		}
	}
	return paths
}

func TestPoliciesKnowEveryFieldOfTheDocument(t *testing.T) {
	want := jsonPaths("", reflect.TypeFor[engine.Document]())
	// The judge takes these out: a policy that closes a struct would refuse a member that it does not list.
	for _, unseen := range []string{"changes.*.why", "changes.*.detail", "changed_tags", "sources", "review_url"} {
		want = slices.DeleteFunc(want, func(path string) bool { return strings.HasPrefix(path, unseen) })
	}
	slices.Sort(want)
	if diff := cmp.Diff(want, policy.Fields()); diff != "" {
		t.Errorf("policy/document.go does not match engine.Document (-engine +policy):\n%s", diff)
	}
}
