package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

// largeGroup declares a pool, and for each of its members a key, a reader of the whole pool and of that key,
// and a resource that waits for the pool.
func largeGroup(size int, extra string) string {
	return fmt.Sprintf(`import ("crypto/sha1", "encoding/hex", "list", "strings")
#V: $builtin.#Resource.builtin_value
_all: list.Range(0, %d, 1)
_ids: hex.Encode(sha1.Sum(strings.Join([for member in pool {member.id}], "")))
pool: [for i in _all {#V & {input: i}}]
for i in _all {
	key: "k\(i)": #V
	reader: "r\(i)": #V & {input: _ids + key["k\(i)"].id}
	waiter: "w\(i)": #V & {$depends_on: [pool]}
}
%s`, size, extra)
}

func numbered(count int, formats ...string) (addrs []string) {
	for _, format := range formats {
		for i := range count {
			addrs = append(addrs, fmt.Sprintf(format, i))
		}
	}
	slices.Sort(addrs)
	return addrs
}

func indexOfChange(t *testing.T, doc *engine.Document, addr string) int {
	t.Helper()
	i := slices.IndexFunc(doc.Changes, func(c engine.Change) bool { return c.Addr == addr })
	if i < 0 {
		t.Fatalf("the plan does not change %s", addr)
	}
	return i
}

func TestALargeGroupIsShownAndOrderedMemberByMember(t *testing.T) {
	t.Parallel()
	const size = 40
	e := newEstate(t, []string{"builtin"}, largeGroup(size, ""))
	dependents := numbered(size, "reader.r%d", "waiter.w%d")
	first := e.plan(engine.PlanRequest{})
	if got := first.Changes[indexOfChange(t, first, "pool[3]")].Dependents; !slices.Equal(got, dependents) {
		t.Errorf("the dependents of a member are %q", got)
	}
	_, err := e.tryApply(first, "waiter.w1")
	expectError(t, err, engine.InvalidArgument, "also needs pool[0]")
	e.apply(first)
	e.expect()
	dependencies := append([]string{"key.k7"}, numbered(size, "pool[%d]")...)
	if got := e.record("reader.r7").DependsOn; !slices.Equal(got, dependencies) {
		t.Errorf("a reader depends on %q", got)
	}

	replacing := e.plan(engine.PlanRequest{Replace: []string{"pool[5]"}})
	reader := replacing.Changes[indexOfChange(t, replacing, "reader.r7")]
	if len(replacing.Changes) != size+1 || replacing.Summary.BlastRadius != 2*size+1 {
		t.Errorf("%d changes have a blast radius of %d", len(replacing.Changes), replacing.Summary.BlastRadius)
	}
	if len(reader.Cause) != 2 || reader.Cause[1].Addr != "pool[5]" ||
		!slices.Equal(reader.Why[0].Nodes, []string{"pool[5]"}) {
		t.Errorf("a reader changes because of %+v: %q", reader.Cause, reader.Reasons)
	}
	before := e.attribute("reader.r7", "input")
	e.apply(e.plan(engine.PlanRequest{Replace: []string{"pool[6]"}}))
	if e.attribute("reader.r7", "input") == before {
		t.Error("a reader has not followed the new id of a member")
	}
	_, err = e.tryApply(replacing)
	expectError(t, err, engine.StalePlan, "pool[6] changed")

	all := e.plan(engine.PlanRequest{Replace: numbered(size, "pool[%d]")})
	if why := all.Changes[indexOfChange(t, all, "reader.r7")].Reasons[0]; !strings.Contains(why, "and 20 more") {
		t.Errorf("a reader changes because %s", why)
	}

	destroy := e.plan(engine.PlanRequest{Destroy: true})
	for _, dependent := range dependents {
		if indexOfChange(t, destroy, dependent) > indexOfChange(t, destroy, "pool[9]") {
			t.Errorf("%s is deleted after a member", dependent)
		}
	}
	e.apply(destroy)
}

func TestAWarmPlanFollowsAMemberThatWasAppliedAlone(t *testing.T) {
	t.Parallel()
	const size = 40
	e := newEstate(t, []string{"builtin"}, largeGroup(size, ""))
	e.apply(e.plan(engine.PlanRequest{}))
	e.expect()
	e.apply(e.plan(engine.PlanRequest{Replace: []string{"pool[5]"}, Only: []string{"pool[5]"}}))
	if doc := e.plan(engine.PlanRequest{}); doc.Summary.Change != size || len(doc.Changes) != size {
		t.Errorf("the readers are not all updated: %+v", doc.Summary)
	}
}

func TestANewDependentOfALargeGroupStalesTheReplacementOfAMember(t *testing.T) {
	t.Parallel()
	const size = 40
	e := newEstate(t, []string{"builtin"}, largeGroup(size, ""))
	e.apply(e.plan(engine.PlanRequest{}))
	replacing := e.plan(engine.PlanRequest{Replace: []string{"pool[5]"}})
	e.source(largeGroup(size, "late: #V & {$depends_on: [pool]}"))
	e.converge("create late")
	_, err := e.tryApply(replacing)
	expectError(t, err, engine.StalePlan, "late has come to depend on pool[5]")
}

func TestAPlanGrowsWithTheSumOfMembersAndReaders(t *testing.T) {
	t.Parallel()
	bytesOf := func(size int) (sizes []int64) {
		e := newEstate(t, []string{"builtin"}, largeGroup(size, ""))
		measure := func(request engine.PlanRequest) *engine.Document {
			request.Out = filepath.Join(t.TempDir(), "plan")
			doc := e.plan(request)
			info, err := os.Stat(request.Out)
			e.must(err)
			sizes = append(sizes, info.Size())
			return doc
		}
		measure(engine.PlanRequest{})
		e.apply(e.plan(engine.PlanRequest{}))
		measure(engine.PlanRequest{Replace: []string{"pool[1]"}})
		measure(engine.PlanRequest{Destroy: true})
		return sizes
	}
	small := bytesOf(40)
	for i, large := range bytesOf(160) {
		if large > 5*small[i] {
			t.Errorf("plan %d takes %d bytes for 40 of 40, and %d for 160 of 160", i, small[i], large)
		}
	}
}
