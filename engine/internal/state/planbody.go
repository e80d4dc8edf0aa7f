package state

import (
	"bytes"
	"cmp"
	"slices"
)

// partSize is the most bytes of a plan's body under one key. A larger body is kept in parts, away from the small ones.
//
// bbolt writes a whole leaf again to add one key to it. Beside the 8 MB of an estate's first plan,
// a plan of two changes would write 8 MB too.
const partSize = 64 << 10

func partKey(id string, n int) string { return numbered(named(largePlanPrefix, id)+"/", uint64(n)) }

func (tx *Tx) putPlanBody(id string, body []byte) error {
	if len(body) <= partSize {
		tx.kv.Put(named(planBodyPrefix, id), body)
		return nil
	}
	count := 0
	for part := range slices.Chunk(body, partSize) {
		tx.kv.Put(partKey(id, count), part)
		count++
	}
	return tx.put(named(largePlanPrefix, id), count)
}

// partKeys returns the keys of a body's parts. It has none if it is kept whole.
func (tx *Tx) partKeys(id string) ([]string, error) {
	count, _, err := load[int](tx, named(largePlanPrefix, id))
	var keys []string
	for n := range count {
		keys = append(keys, partKey(id, n))
	}
	return keys, err
}

// PlanBody returns the bytes given to PutPlan.
func (tx *Tx) PlanBody(id string) ([]byte, error) {
	body, err := tx.get(named(planBodyPrefix, id))
	if err != nil || body != nil {
		return body, err
	}
	keys, err := tx.partKeys(id)
	if len(keys) == 0 {
		return nil, cmp.Or(err, noPlan(id))
	}
	parts, err := tx.kv.Get(keys...)
	if err != nil {
		return nil, err
	}
	if missing := slices.IndexFunc(parts, func(part []byte) bool { return part == nil }); missing >= 0 {
		return nil, tx.damaged(keys[missing])
	}
	return bytes.Join(parts, nil), nil
}

func (tx *Tx) dropPlanBody(id string) error {
	keys, err := tx.partKeys(id)
	if len(keys) == 0 {
		tx.kv.Delete(named(planBodyPrefix, id))
		return err
	}
	for _, key := range append(keys, named(largePlanPrefix, id)) {
		tx.kv.Delete(key)
	}
	return nil
}
