package tools

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/plangate/plangate/engine"
)

func smallCall() call { return call{Toolbox: New(nil, Limits{ResultBytes: MinResultBytes})} }

// forRandomCases runs a check on seeded inputs, each a subtest named after its seed.
func forRandomCases(t *testing.T, check func(*testing.T, *rand.Rand)) {
	for seed := range uint64(50) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { check(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// walk follows the cursors of a result to its end, and checks the size of each page.
func walk(t *testing.T, page func(at cursor) (result any, next string)) {
	t.Helper()
	for at, pages := (cursor{}), 0; ; pages++ {
		result, next := page(at)
		if size(result) > MinResultBytes || pages > 10_000 {
			t.Fatalf("page %d has %d bytes", pages, size(result))
		}
		if next == "" {
			return
		}
		if err := at.decode(mustEncode(next)); err != nil {
			t.Fatalf("the cursor %s %v", next, err)
		}
	}
}

// awkwardText draws text of any size whose JSON is up to six times as long.
func awkwardText(r *rand.Rand) string {
	return strings.Repeat(oneOf(r, "x", "<", "é", "😀", "a line\n", "\x01", `"`), oneOf(r, 0, 1, 60, 390, 3000, 9000))
}

func TestPlanPagesFitAndLoseNoChange(t *testing.T) {
	forRandomCases(t, func(t *testing.T, r *rand.Rand) {
		doc := &engine.Document{PlanID: "plan-1", Reason: awkwardText(r)}
		doc.Verdict.Reasons = slices.Repeat([]string{"a: replace"}, r.IntN(300))
		for i := range r.IntN(12) {
			change := engine.Change{
				Addr:   fmt.Sprint("r", i),
				Action: oneOf(r, engine.ActionCreate, engine.ActionDelete, engine.ActionReplace),
				After:  engine.Attributes{},
			}
			value := mustEncode(awkwardText(r))
			for j := range oneOf(r, 1, 1, 2, 40) {
				change.After[fmt.Sprint("a", j)] = value
			}
			doc.Changes = append(doc.Changes, change)
		}
		var got, want []string
		walk(t, func(at cursor) (any, string) {
			page := smallCall().briefPage(doc, at)
			for _, change := range page.Changes {
				got = append(got, change.Addr)
			}
			if page.Reason != doc.Reason || len(page.Verdict.Reasons) != len(doc.Verdict.Reasons) {
				if len(page.Cut) == 0 {
					t.Fatalf("a cut is not marked")
				}
			}
			return page, page.NextCursor
		})
		for _, action := range []engine.Action{engine.ActionDelete, engine.ActionReplace, engine.ActionCreate} {
			for _, change := range doc.Changes {
				if change.Action == action {
					want = append(want, change.Addr)
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestLongValuesAndFilesArriveWhole(t *testing.T) {
	forRandomCases(t, func(t *testing.T, r *rand.Rand) {
		whole := awkwardText(r) + awkwardText(r)
		doc := &engine.Document{
			Changes: []engine.Change{{Addr: "file", After: engine.Attributes{"content": mustEncode(whole)}}},
		}
		var value, file string
		walk(t, func(at cursor) (any, string) {
			page := smallCall().fullPage(doc, at)
			if page.Part != nil {
				value += page.Part.Text
			} else if shown, ok := asString(page.Changes[0].After["content"]); ok {
				value = shown
			}
			return page, page.NextCursor
		})
		walk(t, func(at cursor) (any, string) {
			page := presentFiles(smallCall(), sourceInput{Path: "a.cue", continuation: continuation{at}},
				[]engine.SourceFile{{Text: whole}})
			if page.Text != nil {
				file = *page.Text
			} else if file += page.Part.Text; !utf8.ValidString(page.Part.Text) {
				t.Fatalf("a part ends inside a character")
			}
			return page, page.NextCursor
		})
		if value != whole || file != whole {
			t.Fatalf("of %d bytes, the value has %d and the file %d", len(whole), len(value), len(file))
		}
	})
}

func TestAPageShowsOnlyWhatDiffers(t *testing.T) {
	var change engine.Change
	if err := json.Unmarshal([]byte(`{
		"before": {"same": 1, "secret": {"$sensitive":true}, "kept": {"$sensitive":true}, "n": 7227701560655103597, "unset": "x"},
		"after":  {"same": 1, "secret": {"$sensitive":true}, "kept": {"$sensitive":true}, "n": 7227701560655103598, "unset": null},
		"changed": ["n", "secret", "unset"]}`), &change); err != nil {
		t.Fatal(err)
	}
	got := string(mustEncode(briefChange(change).After))
	if got != `{"n":7227701560655103598,"secret":{"$sensitive":true},"unset":null}` {
		t.Errorf("an update shows %s", got)
	}
	change.Before = nil
	if created := briefChange(change); len(created.After) != 4 || created.Before != nil {
		t.Errorf("a create shows %s", mustEncode(created))
	}
}

func TestADriftReportIsPagedWithoutReadingAgain(t *testing.T) {
	c := smallCall()
	report := &engine.DriftReport{}
	for i := range 900 {
		report.Read = append(report.Read, fmt.Sprint("resource.", i))
		if i%3 == 0 {
			report.Drifted = append(report.Drifted, engine.Drifted{Addr: report.Read[i], Reasons: []string{"gone"}})
		}
		if i%9 == 0 {
			long := engine.Attributes{"policy": mustEncode(strings.Repeat("x", 100*i))}
			difference := engine.Difference{Changed: []string{"policy"}, Before: long, After: long}
			report.Noted = append(report.Noted, engine.Noted{Addr: report.Read[i], Difference: difference})
			report.Unread = append(report.Unread, engine.Unread{Addr: report.Read[i], Message: "refused"})
		}
	}
	var read []string
	var drifted, noted, unread int
	walk(t, func(at cursor) (any, string) {
		if at.given() && c.reports.find(at.key) != report {
			t.Fatal("the report is not held")
		}
		page := presentDrift(c, driftInput{continuation: continuation{at}}, report)
		read = append(read, page.Read...)
		drifted += len(page.Drifted)
		noted += len(page.Noted)
		unread += len(page.Unread)
		return page, page.NextCursor
	})
	if !slices.Equal(read, report.Read) || drifted != 300 || noted != 100 || unread != 100 {
		t.Errorf("the pages hold %d read, %d drifted, %d noted and %d unread", len(read), drifted, noted, unread)
	}
}

func TestOutputsArePaged(t *testing.T) {
	result := &engine.ApplyResult{Outputs: engine.Attributes{}}
	for i := range 500 {
		result.Outputs[fmt.Sprint("output", i)] = mustEncode(strings.Repeat("x", i))
	}
	outputs := 0
	walk(t, func(at cursor) (any, string) {
		page := presentApply(smallCall(), applyInput{continuation: continuation{at}}, result)
		outputs += len(page.Outputs)
		return page, page.NextCursor
	})
	if outputs != 500 {
		t.Errorf("the pages hold %d outputs", outputs)
	}
}

func TestALongErrorIsCutAndSaysSo(t *testing.T) {
	long := engine.NewError(engine.InvalidSpec, "Mend it.", strings.Repeat("<wrong>\n", 1e4)).
		With(engine.ErrorDetails{
			Diagnostics: slices.Repeat([]engine.Diagnostic{{Message: "wrong", File: "a.cue", Line: 3}}, 5000),
		})
	fitted := fitError(long, MinResultBytes)
	if size(fitted) > MinResultBytes || fitted.Name != long.Name || fitted.Next != long.Next ||
		fitted.Details.Diagnostics[0].Line != 3 || !strings.Contains(fitted.Message, "of 5000 items") {
		t.Errorf("%d bytes: %s", size(fitted), mustEncode(fitted))
	}
}

// FuzzCursor signs its input too, since a client can: no cursor that decodes may break a page.
func FuzzCursor(f *testing.F) {
	f.Add(cursor{listing: planListing, key: "plan-1", offset: 1}.String())
	f.Add(`["plan","","","2147483647"]`)
	f.Add(`["source","","a.cue","1"]`)
	f.Add(`["plan","","","-1"]`)
	f.Add(".")
	doc := &engine.Document{
		Changes: []engine.Change{{Addr: "a", After: engine.Attributes{"v": mustEncode(strings.Repeat("é", 9000))}}},
	}
	f.Fuzz(func(t *testing.T, input string) {
		for _, spelt := range []string{
			input, base64.RawURLEncoding.EncodeToString([]byte(input)) + "." + checksum([]byte(input)),
		} {
			var at, again cursor
			if at.decode(mustEncode(spelt)) != nil || !at.given() {
				continue
			}
			if err := again.decode(mustEncode(at.String())); err != nil || again != at {
				t.Fatalf("%+v came back as %+v (%v)", at, again, err)
			}
			c := smallCall()
			rest := continuation{at}
			c.briefPage(doc, at)
			c.fullPage(doc, at)
			presentFiles(c, sourceInput{Path: "a.cue", continuation: rest}, []engine.SourceFile{{Text: "éé"}})
			presentDrift(c, driftInput{continuation: rest}, &engine.DriftReport{Read: []string{"a"}})
		}
	})
}

func TestManyWarningsLeaveAValidationWithinItsLimit(t *testing.T) {
	whole := &wholeValidation{Validation: engine.Validation{Warnings: slices.Repeat([]string{"a warning"}, 5000)}}
	c := smallCall()
	if page := presentValidation(c, validateInput{}, whole); c.room(page) < 0 || len(page.Cut) == 0 {
		t.Errorf("the page takes %d bytes, and says %q", size(page), page.Cut)
	}
}
