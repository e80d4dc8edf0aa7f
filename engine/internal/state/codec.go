package state

import (
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// codec reads or writes a slot as varints and counted strings, in the order that
// its methods name the members. A cold start decodes every record, and JSON
// would take most of its time. One description serves both directions.
type codec struct {
	writing bool
	out     []byte

	// The input twice, so that strings and byte slices can point into it without copies.
	in     []byte
	text   string
	at     int
	failed bool
}

func encodeSlot(s slot) []byte {
	c := codec{writing: true, out: make([]byte, 0, 1024)}
	c.slot(&s)
	return c.out
}

func decodeSlot(data []byte) (s slot, ok bool) {
	c := codec{in: data, text: string(data)}
	c.slot(&s)
	if s.record != nil {
		s.record.Addr = s.addr
		s.record.Revision = s.revision
	}
	return s, !c.failed && c.at == len(data)
}

func (c *codec) slot(s *slot) {
	text(c, &s.addr)
	number(c, &s.revision)
	optional(c, &s.record, (*codec).record)
}

func (c *codec) record(r *Record) {
	text(c, &r.Mode)
	text(c, &r.Type)
	text(c, &r.Provider)
	text(c, &r.ProviderVersion)
	text(c, &r.Instance)
	text(c, &r.ProviderHash)
	c.flag(&r.ProviderConfigured)
	optional(c, &r.Object, (*codec).object)
	table(c, &r.Deposed, func(c *codec, o **Object) { optional(c, o, (*codec).object) })
	text(c, &r.ConfigHash)
	c.hashesAndOrigin(r)
	list(c, &r.Deps, text[addr.Addr])
	c.flag(&r.CreateBeforeDestroy)
	c.flag(&r.PreventDestroy)
	text(c, &r.Refresh)
	c.time(&r.ReadAt)
	text(c, &r.Mark)
	optional(c, &r.Uncertain, (*codec).intent)
	text(c, &r.Actor)
	text(c, &r.Txn)
	text(c, &r.ReplacedHash)
}

func (c *codec) object(o *Object) {
	blob(c, &o.Attributes)
	number(c, &o.SchemaVersion)
	blob(c, &o.Private)
	blob(c, &o.Identity)
	number(c, &o.IdentityVersion)
	list(c, &o.Sensitive, func(c *codec, path *values.Path) { list(c, path, text[string]) })
	c.flag(&o.Tainted)
}

func (c *codec) intent(i *Intent) {
	text(c, &i.Txn)
	text(c, &i.Action)
	text(c, &i.Type)
	text(c, &i.Provider)
	text(c, &i.Instance)
}

func number[N int64 | uint64](c *codec, n *N) {
	if c.writing {
		c.out = binary.AppendUvarint(c.out, uint64(*n))
		return
	}
	value, size := binary.Uvarint(c.in[c.at:])
	if size <= 0 {
		c.failed = true
		return
	}
	*n = N(value)
	c.at += size
}

// count writes n, or reads a count of things that each take at least a byte of the input.
func (c *codec) count(n int) int {
	count := uint64(n)
	number(c, &count)
	if !c.writing && (c.failed || count > uint64(len(c.in)-c.at)) {
		c.failed = true
		return 0
	}
	return int(count)
}

func (c *codec) flag(b *bool) {
	var bit uint64
	if *b {
		bit = 1
	}
	number(c, &bit)
	if !c.writing {
		*b = bit == 1
	}
}

func (c *codec) time(t *time.Time) {
	var nanoseconds int64
	if !t.IsZero() {
		nanoseconds = t.UnixNano()
	}
	number(c, &nanoseconds)
	if !c.writing && nanoseconds != 0 {
		*t = time.Unix(0, nanoseconds).UTC()
	}
}

func text[S ~string](c *codec, s *S) {
	n := c.count(len(*s))
	if c.writing {
		c.out = append(c.out, *s...)
	} else {
		*s = S(c.text[c.at : c.at+n])
		c.at += n
	}
}

func blob[B ~[]byte](c *codec, b *B) {
	n := c.count(len(*b))
	if c.writing {
		c.out = append(c.out, *b...)
	} else if n > 0 {
		*b = c.in[c.at : c.at+n : c.at+n]
		c.at += n
	}
}

func optional[T any](c *codec, pointer **T, member func(*codec, *T)) {
	present := *pointer != nil
	c.flag(&present)
	if !present {
		return
	}
	if !c.writing {
		*pointer = new(T)
	}
	member(c, *pointer)
}

func list[L ~[]T, T any](c *codec, items *L, item func(*codec, *T)) {
	if n := c.count(len(*items)); !c.writing && n > 0 {
		*items = make(L, n)
	}
	for i := range *items {
		item(c, &(*items)[i])
	}
}

func table[V any](c *codec, entries *map[string]V, item func(*codec, *V)) {
	n := c.count(len(*entries))
	if n == 0 {
		return
	}
	var value, zero V
	if c.writing {
		for _, key := range slices.Sorted(maps.Keys(*entries)) {
			value = (*entries)[key]
			text(c, &key)
			item(c, &value)
		}
		return
	}
	*entries = make(map[string]V, n)
	for range n {
		var key string
		value = zero
		text(c, &key)
		item(c, &value)
		(*entries)[key] = value
	}
}
