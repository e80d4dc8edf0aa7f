package web

import (
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

// textOfPage returns what the default page of a plan says, without its markup.
func textOfPage(t *testing.T, changes []engine.Change) string {
	t.Helper()
	doc := &engine.Document{PlanID: "plan-1", Status: engine.StatusNeedsApproval, Changes: changes}
	view, err := newPlanView(&engine.Review{Plan: doc}, false)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := templates().ExecuteTemplate(&out, "plan.html", page{Content: view}); err != nil {
		t.Fatal(err)
	}
	return html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(out.String(), ""))
}

func encoded(value any) json.RawMessage {
	data, _ := json.Marshal(value) // Strings and lists of them always encode.
	return data
}

// shapes are the ways in which a large value holds its words.
var shapes = []func(words []string) json.RawMessage{
	func(words []string) json.RawMessage { return encoded(words) },
	func(words []string) json.RawMessage { return encoded(strings.Join(words, " ")) },
	func(words []string) json.RawMessage { return encoded(strings.Join(words, "\n")) },
	func(words []string) json.RawMessage {
		return encoded("items:\n- " + strings.Join(words, "\n- ") + "\n")
	},
	func(words []string) json.RawMessage {
		return encoded(string(encoded(map[string][]string{"Action": words})))
	},
}

func TestOneEditAmongManyIsOnThePage(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 14))
		shape := shapes[int(seed)%len(shapes)]
		words := make([]string, 1+random.IntN(200))
		for i := range words {
			words[i] = fmt.Sprint("word", i)
		}
		changes := make([]engine.Change, 1+random.IntN(80))
		for i := range changes {
			changes[i] = engine.Change{
				Addr: fmt.Sprint("host", i), Mode: engine.ModeManaged, Type: "thing", Action: engine.ActionUpdate,
				Before:  engine.Attributes{"tag": encoded("old"), "value": shape(words)},
				After:   engine.Attributes{"tag": encoded("new"), "value": shape(words)},
				Changed: []string{"tag"},
			}
		}
		words[random.IntN(len(words))] = "NEEDLE"
		edited := &changes[random.IntN(len(changes))]
		edited.After["value"] = shape(words)
		edited.Changed = []string{"tag", "value"}

		if text := textOfPage(t, changes); !strings.Contains(text, "NEEDLE") || !strings.Contains(text, edited.Addr) {
			t.Fatalf("seed %d: the edit to %s is not on the page:\n%s", seed, edited.Addr, text)
		}
	}
}

func TestThePictureOfALargePlanIsSmallAndLeavesNothingOut(t *testing.T) {
	var changes []engine.Change
	for i := range 2000 {
		changes = append(changes, engine.Change{
			Addr: fmt.Sprint("n", i), Mode: engine.ModeManaged, Type: fmt.Sprint("type", i%50),
			Action:     []engine.Action{engine.ActionUpdate, engine.ActionReplace, engine.ActionCreate}[i%3],
			Dependents: []string{fmt.Sprint("n", i+100)},
		})
	}
	drawn := draw(&engine.Document{Changes: changes, Summary: engine.Summary{BlastRadius: 2150}})
	members := 0
	for _, b := range drawn.Boxes {
		members += len(b.members)
	}
	if len(drawn.Boxes) > mostColumns*mostBoxes || members != 2100 || drawn.Beyond != 50 {
		t.Errorf("%d boxes hold %d resources, and %d lie beyond", len(drawn.Boxes), members, drawn.Beyond)
	}
	if first := drawn.Boxes[0]; first.Action != "replace" {
		t.Errorf("the first box is %+v, and not what destroys", first)
	}
}
