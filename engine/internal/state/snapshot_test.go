package state

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

func testGroupedUpdates(t *testing.T, e *estate) {
	const writers = 12
	refusal := errors.New("refused")
	var all sync.WaitGroup
	for i := range writers {
		all.Go(func() {
			err := e.try(func(tx *Tx) error {
				before, err := tx.Snapshot()
				if err != nil {
					return err
				}
				stored, err := tx.Refresh(record("shared", "x"), before.Revision("shared"), true)
				if !stored || i%3 == 0 {
					return errors.Join(err, refusal)
				}
				return nil
			})
			if errors.Is(err, refusal) != (i%3 == 0) {
				t.Errorf("writer %d got %v", i, err)
			}
		})
	}
	all.Wait()
	want(t, "one revision for each writer that succeeded", e.snapshot().Revision("shared"), "8")

	defer func() {
		if recover() == nil || e.record("lost") != nil {
			t.Error("a panic must reach its own caller and write nothing")
		}
	}()
	_ = e.try(func(tx *Tx) error { tx.putRecord("lost", 1, record("lost", "x")); panic("a bug") })
}

func testWarmSnapshots(t *testing.T, e *estate) {
	writer, random := e.another(), rand.New(rand.NewPCG(3, 4))
	nodes := addrs("a a.b ab c d[0] d[1]")
	pick := func() addr.Addr { return nodes[random.IntN(len(nodes))] }
	history := []*Snapshot{e.snapshot()}
	for round := range 25 {
		for range random.IntN(3) {
			if a := pick(); random.IntN(4) == 0 {
				writer.write(a, nil)
			} else {
				writer.write(a, record(a, fmt.Sprint(round), pick(), pick()))
			}
		}
		warm, cold := e.snapshot(), ask(e, (*Tx).loadSnapshot)
		want(t, "warm against cold", warm.differences(cold), "[]")
		old := history[random.IntN(len(history))]
		for _, a := range nodes {
			want(t, "revision", warm.Revision(a), fmt.Sprint(cold.Revision(a)))
			want(t, "dependents", warm.Dependents(a), fmt.Sprint(dependentsByScan(cold, a)))
			if slices.Contains(warm.Since(old), a) != (warm.Revision(a) != old.Revision(a)) {
				t.Fatalf("Since is wrong about %s", a)
			}
		}
		history = append(history, warm)
	}
}

func dependentsByScan(s *Snapshot, a addr.Addr) (dependents []addr.Addr) {
	for b, record := range s.Records.Under("") {
		if slices.Contains(record.Deps, a) {
			dependents = append(dependents, b)
		}
	}
	return dependents
}

func TestTheFeedIsBoundedAndASnapshotBehindItReloads(t *testing.T) {
	e := newEstate(t)
	e.write("first", record("first", "1"))
	e.snapshot()
	e.write("first", nil)
	e.must(func(tx *Tx) error {
		for i := range feedLength + 1 {
			tx.putRecord(addr.Addr("n").Index(i), 1, nil)
		}
		return nil
	})
	e.write("last", record("last", "1"))
	want(t, "feed", e.keys(feedPrefix), fmt.Sprint(feedLength))
	want(t, "records", e.snapshot().Since(nil), "[last]")
}

func TestAStateChangedBehindAStoresBack(t *testing.T) {
	e := newEstate(t)
	file := filepath.Join(e.location, "state.db")
	e.write("a", record("a", "1"))
	old, err := os.ReadFile(file)
	check(t, err)
	e.write("b", record("b", "1"))
	e.snapshot()

	check(t, os.WriteFile(file, old, 0o600))
	other := e.another()
	other.write("c", record("c", "1"))
	other.write("d", record("d", "1"))
	want(t, "after an old copy was put back and written", e.snapshot().Since(nil), "[a c d]")

	check(t, os.RemoveAll(e.location))
	wantFault(t, e.reserve("ana", "a"), fault.StateMissing, "there is no state at")
	e.another()
	wantFault(t, e.reserve("ana", "a"), fault.StateMissing, "another estate")
}

// fill gives every member beneath v a value of its own.
func fill(v reflect.Value, next *int) {
	*next++
	switch v.Kind() {
	case reflect.String:
		v.SetString(fmt.Sprint("text", *next))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), next)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), next)
		fill(v.Index(1), next)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range 2 {
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			fill(key, next)
			fill(value, next)
			v.SetMapIndex(key, value)
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.Unix(1e9, int64(*next)).UTC()))
			return
		}
		for _, member := range v.Fields() {
			fill(member, next)
		}
	default:
		v.Set(reflect.ValueOf(*next).Convert(v.Type()))
	}
}

func TestTheCodecKeepsEveryMemberOfARecord(t *testing.T) {
	var full *Record
	fill(reflect.ValueOf(&full).Elem(), new(int))
	data := encodeSlot(slot{full.Addr, full.Revision, full})
	if got, ok := decodeSlot(data); !ok || !reflect.DeepEqual(got.record, full) {
		t.Errorf("stored %+v\nread   %+v", full, got.record)
	}
	for n := range data {
		if _, ok := decodeSlot(data[:n]); ok {
			t.Fatalf("the first %d bytes passed for a record", n)
		}
	}
}
