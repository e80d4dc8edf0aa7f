package apply

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/testkit/fake"
)

func TestWhatStoodOnADeletedObjectIsMarkedBeforeTheDeletion(t *testing.T) {
	parent := fake.Thing{Addr: "parent", Value: "same"}
	child := fake.Thing{Addr: "child", Value: "=parent.value"}
	grandchild := fake.Thing{Addr: "grandchild", Value: "=child.value"}
	stranger := fake.Thing{Addr: "stranger"}
	estate := fake.NewEstate(t)
	estate.Establish(parent, child, grandchild, stranger)
	parent.Name = "renamed"
	j := planJob(estate, things{parent, child, grandchild, stranger})
	marks := func() (found []state.Mark) {
		for _, a := range []addr.Addr{"child", "grandchild", "stranger"} {
			found = append(found, estate.Record(a).Mark)
		}
		return found
	}
	marked := []state.Mark{state.MarkAffected, state.MarkAffected, ""}
	estate.Provider.Before = func(call string) error {
		switch call {
		case "delete parent":
			equal(t, "marks at the deletion", marks(), marked)
			estate.Provider.Remove("grandchild-1")
		case "create renamed":
			j.Halt() // The apply ends without reading anything again, as if it had died.
		}
		return nil
	}

	runJob(t, estate, j)

	equal(t, "marks afterwards", marks(), marked)
	next := estate.Plan(parent, child, grandchild, stranger).Changes
	if len(next) != 1 || next[0].Addr != "grandchild" || next[0].Action != "create" {
		t.Errorf("the next plan has %+v", next)
	}
}

func TestAReadThatAnotherApplyOvertookIsMadeAgain(t *testing.T) {
	parent := fake.Thing{Addr: "parent", Value: "none"}
	left := fake.Thing{Addr: "left", Value: "=parent.id"}
	estate := fake.NewEstate(t)
	estate.Establish(parent)
	j := planJob(estate, things{parent, left})
	created := false
	overtaken := false
	estate.Provider.After = func(call string, answer cty.Value) (cty.Value, error) {
		switch {
		case call == "create left":
			created = true
			estate.Provider.Change("parent-1", "both")
		case call == "read parent" && created && !overtaken:
			overtaken = true
			storeOlderRead(t, estate, "parent", "none", "right")
		}
		return answer, nil
	}

	runJob(t, estate, j)

	if recorded := string(estate.Record("parent").Object.Attributes); !overtaken || !strings.Contains(recorded, "both") {
		t.Errorf("the parent's record holds %s", recorded)
	}
}

// storeOlderRead does what another apply does that has read an object again.
func storeOlderRead(t *testing.T, estate *fake.Estate, a addr.Addr, from, to string) {
	read := estate.Record(a)
	amended := *read
	amended.Mark = ""
	amended.Object = new(*read.Object)
	amended.Object.Attributes = []byte(strings.Replace(string(read.Object.Attributes), from, to, 1))
	err := estate.Store.Update(t.Context(), func(tx *state.Tx) error {
		_, err := tx.Refresh(&amended, read.Revision, false)
		return err
	})
	if err != nil {
		t.Error(err)
	}
}
