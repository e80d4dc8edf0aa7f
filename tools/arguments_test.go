package tools

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/engine"
)

func TestArgumentsAreReadAsMeant(t *testing.T) {
	for arguments, want := range map[string]planInput{
		``:                                     {},
		`null`:                                 {},
		`"{\"full\": true}"`:                   {Full: true},
		`{"only": "[\"pet\"]"}`:                {Only: selection{"pet"}},
		`{"only": "pool[0]"}`:                  {Only: selection{"pool[0]"}},
		`{"only": "\"a-b\""}`:                  {Only: selection{`"a-b"`}},
		`{"destroy": "false", "full": "True"}`: {Full: true},
		`{"only": null, "reserve": "", "refresh": ""}`:               {},
		`{"refresh": false}`:                                         {Refresh: "false"},
		`{"replace": [], "files": {}, "reason": null, "cursor": ""}`: {},
		`{"reserve": "1h30m"}`:                                       {Reserve: duration{90 * time.Minute, true}},
		`{"tags": "{\"a\": \"b\"}"}`:                                 {specification: specification{Tags: tags{"a": "b"}}},
		`{"files": {"a.cue": null, "b.cue": ""}}`: {
			specification: specification{Files: files{"a.cue": nil, "b.cue": new("")}},
		},
	} {
		var got planInput
		err := decodeArguments("plan", json.RawMessage(arguments), &got)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v (%v), want %+v", arguments, got, err, want)
		}
	}
}

func TestBadArgumentsAreRefusedWithTheirCause(t *testing.T) {
	for _, c := range []struct{ tool, arguments, want string }{
		{"plan", `{"only": ""}`, "leave it out to mean everything"},
		{"plan", `{"only": "null"}`, "must be a list"},
		{"plan", `{"only": []}`, "must not be an empty list"},
		{"plan", `{"only": " "}`, "must be a list"},
		{"plan", `{"only": [""]}`, "must be a list"},
		{"plan", `{"only": {}}`, "must be a list"},
		{"plan", `{"only": false}`, "must be a list"},
		{"drift", `{"only": "['a']"}`, "must be a list"},
		{"apply-saved-plan", `{"plan_id": "p", "only": "[]"}`, "must not be an empty list"},
		{"plan", `{"Only": ["a"]}`, `did you mean "only"`},
		{"plan", `{"only": ["a"], "only": ["b"]}`, "twice"},
		{"plan", `{"actor": "alice"}`, `no argument "actor"`},
		{"plan", `{"destroy": 1}`, "true or false"},
		{"plan", `{"refresh": true}`, "age, expired, all, false"},
		{"plan", `{"reserve": 60}`, "with its unit"},
		{"plan", `{"tags": {"n": 3}}`, "in quotes"},
		{"plan", `{"files": {"a.cue": 3}}`, "or null"},
		{"plan", `{"cursor": "2"}`, "copy it exactly"},
		{"plan", "{\"reason\": \"\xff\"}", "UTF-8"},
		{"plan", `["web"]`, "JSON object"},
		{"why", `{"addrs": []}`, "is required"},
		{"show-plan", `{"plan_id": null}`, "is required"},
		{"show-plan", `{"plan_id": "p", "wait": "-1s"}`, "with its unit"},
		{"log", `{"limit": 0}`, "whole number"},
		{"log", `{"limit": 1.5}`, "whole number"},
		{"log", `{"limit": "0x10p0"}`, "whole number"},
		{"log", `{"limit": 1e99}`, "whole number"},
	} {
		_, err := New(nil, Limits{}).bind(c.tool, json.RawMessage(c.arguments))
		failure, ok := errors.AsType[*engine.Error](err)
		if !ok || failure.Name != engine.InvalidArgument || !strings.Contains(failure.Message, c.want) {
			t.Errorf("%s %s: got %v, want %q", c.tool, c.arguments, err, c.want)
		}
	}
}

func TestLimitsAreExact(t *testing.T) {
	limits := Limits{RequestBytes: 20, RequestDepth: 2}
	for request, want := range map[string]string{
		`[["[[[\"[[["],[]]`:     "",
		strings.Repeat(" ", 20): "",
		strings.Repeat(" ", 21): "--max-request-bytes",
		`[{"\\":[]}]`:           "--max-request-depth",
	} {
		got := ""
		if failure, ok := errors.AsType[*engine.Error](limits.Check([]byte(request))); ok {
			got = failure.Details.Limit
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", request, got, want)
		}
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"only": "[\"a\"]", "tags": {"a": "b"}, "files": {"a.cue": null}, "reserve": "1h", "destroy": "true"}`)
	f.Add(`{"only": null}`)
	f.Add(`{"only": "[ ]"}`)
	f.Fuzz(func(t *testing.T, arguments string) {
		var in planInput
		if decodeArguments("plan", json.RawMessage(arguments), &in) != nil {
			return
		}
		var members map[string]json.RawMessage
		given := json.Unmarshal([]byte(arguments), &members) == nil && members["only"] != nil
		if given && !isNull(members["only"]) && len(in.Only) == 0 {
			t.Errorf("only was given, and means everything: %s", arguments)
		}
	})
}

func TestAToolboxChecksTheLimitsUnlessADoorHas(t *testing.T) {
	limits := Limits{RequestBytes: 10}
	long := []byte(`{"reason": "longer than the limit"}`)
	_, err := New(nil, limits).bind("plan", long)
	if failure, ok := errors.AsType[*engine.Error](err); !ok || failure.Name != engine.LimitExceeded {
		t.Errorf("without a door: got %v", err)
	}
	if _, err := NewScreened(nil, limits).bind("plan", long); err != nil {
		t.Errorf("behind a door: got %v", err)
	}
}
