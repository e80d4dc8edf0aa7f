package state

import (
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/state/kv"
)

const (
	// feedLength is how many changes the feed keeps. A snapshot further behind is loaded anew.
	feedLength = 16384
	// outputsAddr stands for the outputs in the feed; no record has the root's address.
	outputsAddr addr.Addr = ""
)

// feedHead identifies a version of the records. The token is random, so that
// a state that was copied back and then written again does not pass for this one.
type feedHead struct {
	Seq   uint64 `json:"seq"`
	Token string `json:"token"`
}

func (b *batch) writeFeed() error {
	written := slices.Sorted(maps.Keys(b.changes.slots))
	if b.changes.outputs != nil {
		written = append(written, outputsAddr)
	}
	if len(written) == 0 {
		return nil
	}
	seq := b.head.Seq
	end := b.head.Seq + uint64(len(written))
	for _, a := range written {
		seq++
		if end-seq < feedLength {
			b.buffer.Put(numbered(feedPrefix, seq), []byte(b.head.Token+" "+string(a)))
		}
		if seq > feedLength && seq-feedLength <= b.head.Seq {
			b.buffer.Delete(numbered(feedPrefix, seq-feedLength))
		}
	}
	return b.newTx().put(headKey, feedHead{end, randomHex(8)})
}

// committed returns the snapshot as of the start of the backend's transaction.
func (b *batch) committed() (*Snapshot, error) {
	s := b.store
	if warm := s.warm.Load(); warm != nil && warm.head == b.head {
		return warm, nil
	}
	s.catching.Lock()
	defer s.catching.Unlock()
	from := s.warm.Load()
	newest := true
	if from != b.earlier && from.Seq > b.head.Seq {
		// A later transaction has overtaken this one.
		from = b.earlier
		newest = false
	}
	// A Tx of its own keeps the group's pending writes out of sight.
	tx := &Tx{batch: b, kv: kv.NewBuffer(b.reader)}
	snapshot, err := tx.catchUp(from)
	if err == nil && newest {
		s.warm.Store(snapshot)
	}
	return snapshot, err
}

func (tx *Tx) catchUp(from *Snapshot) (*Snapshot, error) {
	head := tx.batch.head
	if from != nil && from.head == head {
		return from, nil
	}
	written, complete, err := tx.feedSince(from)
	if err != nil {
		return nil, err
	}
	if !complete {
		return tx.loadSnapshot()
	}
	outputs := from.Outputs
	if written[0] == outputsAddr {
		outputs, err = tx.loadOutputs()
		if err != nil {
			return nil, err
		}
		written = written[1:]
	}
	slots, err := tx.loadSlots(written)
	if err != nil {
		return nil, err
	}
	return from.with(head, slots, outputs), nil
}

// feedSince returns the sorted addresses written since the snapshot, if the feed still holds them all.
func (tx *Tx) feedSince(from *Snapshot) (written []addr.Addr, complete bool, err error) {
	head := tx.batch.head
	if from == nil || from.Seq >= head.Seq || head.Seq-from.Seq > feedLength {
		return nil, false, nil
	}
	pairs, err := tx.kv.Scan(kv.Range{Prefix: feedPrefix, After: numbered(feedPrefix, from.Seq)})
	if err != nil || uint64(len(pairs)) != head.Seq-from.Seq {
		return nil, false, err
	}
	for i, pair := range pairs {
		token, a, _ := strings.Cut(string(pair.Value), " ")
		if i == 0 && token != from.head.Token {
			return nil, false, nil
		}
		written = append(written, addr.Addr(a))
	}
	return addr.Sorted(written), true, nil
}

func (tx *Tx) loadSlots(addrs []addr.Addr) ([]slot, error) {
	keys := make([]string, len(addrs))
	for i, a := range addrs {
		keys[i] = recordKey(a)
	}
	values, err := tx.kv.Get(keys...)
	if err != nil {
		return nil, err
	}
	slots := make([]slot, len(keys))
	for i, key := range keys {
		slots[i], err = tx.decodeSlot(key, values[i])
		if err != nil {
			return nil, err
		}
	}
	return slots, nil
}

func (tx *Tx) loadOutputs() (map[addr.Addr]Output, error) {
	outputs, _, err := load[map[addr.Addr]Output](tx, outputsKey)
	if outputs == nil {
		outputs = map[addr.Addr]Output{}
	}
	return outputs, err
}

func (tx *Tx) loadSnapshot() (*Snapshot, error) {
	var slots []slot
	err := kv.Each(tx.kv, kv.Range{Prefix: recordPrefix}, func(pair kv.Pair) (bool, error) {
		s, err := tx.decodeSlot(pair.Key, pair.Value)
		slots = append(slots, s)
		return true, err
	})
	if err != nil {
		return nil, err
	}
	outputs, err := tx.loadOutputs()
	if err != nil {
		return nil, err
	}
	return new(Snapshot).with(tx.batch.head, slots, outputs), nil
}
