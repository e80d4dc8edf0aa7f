package transcripts

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"
)

// chain returns entries as they come back from storage.
func chain(t *testing.T, actors ...string) (entries []Entry) {
	t.Helper()
	var head Head
	for _, actor := range actors {
		entry := Entry{Actor: actor, Act: "plan", Arguments: json.RawMessage(`{ "only": ["<web>"] }`), Outcome: "ok", Message: "bad \xff byte"}
		entry, err := Append(head, entry, time.Date(2030, 1, 1, 0, 0, 0, 1, time.FixedZone("east", 3600)))
		data, marshalErr := json.MarshalIndent(entry, "", " ")
		var stored Entry
		if err := errors.Join(err, marshalErr, json.Unmarshal(data, &stored)); err != nil {
			t.Fatal(err)
		}
		entries, head = append(entries, stored), entry.Head()
	}
	return entries
}

// firstBreak returns the number of the entry at which verification fails, or 0.
func firstBreak(entries []Entry, anchors ...Head) uint64 {
	v := Verifier{Anchors: anchors}
	var err error
	for i := 0; err == nil && i < len(entries); i++ {
		err = v.Add(entries[i])
	}
	if err == nil {
		_, err = v.End()
	}
	if broken, ok := errors.AsType[*Break](err); ok {
		return broken.Seq
	}
	return 0
}

func TestEveryMemberIsCoveredByTheHash(t *testing.T) {
	for field := range reflect.TypeFor[Entry]().Fields() {
		entries := chain(t, "ana", "bob", "eve")
		switch member := reflect.ValueOf(&entries[1]).Elem().FieldByIndex(field.Index).Addr().Interface().(type) {
		case *string:
			*member += "x"
		case *uint64:
			*member++
		case *time.Time:
			*member = member.Add(1)
		case *json.RawMessage:
			*member = json.RawMessage(`{}`)
		}
		if at := firstBreak(entries); at != 2 {
			t.Errorf("with %s altered in entry 2, the break is at %d", field.Name, at)
		}
	}
}

func TestVerifierFindsTheFirstBreak(t *testing.T) {
	good, rewritten := chain(t, "ana", "bob", "eve"), chain(t, "ana", "mallory", "eve")
	for name, test := range map[string]struct{ got, want uint64 }{
		"intact":                      {firstBreak(good, good[1].Head(), good[2].Head(), Head{}), 0},
		"the first removed":           {firstBreak(good[1:]), 1},
		"one removed":                 {firstBreak(slices.Delete(slices.Clone(good), 1, 2)), 2},
		"two swapped":                 {firstBreak([]Entry{good[0], good[2], good[1]}), 2},
		"one replaced and rehashed":   {firstBreak([]Entry{good[0], rewritten[1], good[2]}), 3},
		"the end cut off":             {firstBreak(good[:2], good[2].Head()), 3},
		"rebuilt, with the head kept": {firstBreak(rewritten, good[2].Head()), 3},
	} {
		if test.got != test.want {
			t.Errorf("%s: the break is at %d, want %d", name, test.got, test.want)
		}
	}
}

func TestParseHead(t *testing.T) {
	for _, head := range []Head{{}, chain(t, "ana")[0].Head()} {
		if got, err := ParseHead(head.String() + "\n"); got != head || err != nil {
			t.Errorf("%s came back as %s, %v", head, got, err)
		}
	}
	for _, text := range []string{"", "1", "1:abcd", "x:", "0:abcd"} {
		if _, err := ParseHead(text); err == nil {
			t.Errorf("%q passed for a head", text)
		}
	}
}
