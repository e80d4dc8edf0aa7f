package reservations

import (
	"slices"
	"strings"
	"testing"
	"time"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func held(actor, addrs string) Table {
	return Table{}.Grant(strings.Fields(addrs), Reservation{Actor: actor, Reason: "first", Since: noon, Until: noon.Add(time.Hour)})
}

func (t Table) addrs() string {
	var addrs []string
	for _, r := range t {
		addrs = append(addrs, r.Addr)
	}
	return strings.Join(addrs, " ")
}

func TestReservationsOverlapByWholeSteps(t *testing.T) {
	for _, test := range []struct {
		a, b    string
		overlap bool
	}{
		{"web", "web", true}, {"web", "web.a.b", true}, {"pool", "pool[0]", true}, {`svc."a.b"`, `svc."a.b".c`, true},
		{"web", "web2", false}, {"web.a", "web.b", false}, {"pool[1]", "pool[10]", false}, {`svc."a.b"`, `svc."a.c"`, false},
	} {
		for _, pair := range [][2]string{{test.a, test.b}, {test.b, test.a}} {
			if _, blocked := held("ana", pair[0]).Blocking("bob", pair[1:]); blocked != test.overlap {
				t.Errorf("%s blocks %s: %v", pair[0], pair[1], blocked)
			}
			if _, blocked := held("ana", pair[0]).Blocking("ana", pair[1:]); blocked {
				t.Errorf("%s blocks its own holder", pair[0])
			}
		}
	}
}

func TestRenewalKeepsTheStartAndTheReason(t *testing.T) {
	first, later := held("ana", "a b"), noon.Add(2*time.Hour)
	renewed := first.Grant([]string{"a", "c", "c"}, Reservation{Actor: "ana", Since: noon.Add(time.Minute), Until: later})
	active := renewed.Active(noon.Add(time.Hour))
	if want := (Reservation{"a", "ana", "first", noon, later}); active.addrs() != "a c" || active[0] != want {
		t.Errorf("an hour later the table is %v", active)
	}
	if !slices.Equal(first, held("ana", "a b")) {
		t.Error("Grant changed its receiver")
	}
}

func TestReleaseEndsOnlyTheActorsOwn(t *testing.T) {
	released, kept := append(held("ana", "svc.a svc2 db"), held("bob", "svc.b")...).Release("ana", []string{"svc", "db.part"})
	if released.addrs() != "svc.a" || kept.addrs() != "svc2 db svc.b" {
		t.Errorf("released %s and kept %s", released.addrs(), kept.addrs())
	}
}

func TestAnApplyFulfilsReservationsWithNothingLeftToDo(t *testing.T) {
	kept := held("ana", "web svc pool other").Fulfil("ana", []string{"web", "svc.a", "pool[0]"}, []string{"pool[1]"})
	if kept.addrs() != "pool other" {
		t.Errorf("kept %s", kept.addrs())
	}
}

func TestLockConflicts(t *testing.T) {
	node := []string{"n"}
	locks := map[string]Locks{
		"write": NewLocks(node, nil, nil), "read": NewLocks(nil, node, nil), "destroy": NewLocks(nil, nil, node),
		"other": NewLocks([]string{"n.child"}, []string{"m"}, []string{"o"}),
	}
	conflicts := []string{
		"write/write", "write/destroy", "read/write", "read/destroy", "destroy/write", "destroy/read", "destroy/destroy", "other/other",
	}
	for wanted := range locks {
		for holding := range locks {
			if _, got := locks[wanted].Conflict(locks[holding]); got != slices.Contains(conflicts, wanted+"/"+holding) {
				t.Errorf("%s against a held %s: conflict is %v", wanted, holding, got)
			}
		}
	}
}
