package apply

import (
	"testing"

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
