package sealed

import (
	"bytes"
	"context"
	"sync/atomic"

	"github.com/plangate/plangate/engine/internal/state/crypt"
	"github.com/plangate/plangate/engine/internal/state/kv"
)

// DB is a backend whose entries may be encrypted.
type DB struct {
	backend  kv.Backend
	layout   Layout
	identity *crypt.Identity
	// latest is how the last transaction found the store. It is nil for one in the clear.
	latest atomic.Pointer[unlocked]
}

// unlocked is an envelope that has been opened.
type unlocked struct {
	*sealer
	// stored is the envelope's bytes, and header what they stand for.
	stored, header []byte
}

// New returns the store in a backend. The identity is needed only while the store is encrypted.
func New(backend kv.Backend, layout Layout, identity *crypt.Identity) *DB {
	return &DB{backend: backend, layout: layout, identity: identity}
}

func (d *DB) String() string { return d.backend.String() }
func (d *DB) Close() error   { return d.backend.Close() }

// Recipients returns whom the store was encrypted for at the last transaction, or nil if it was in the clear.
func (d *DB) Recipients() crypt.Recipients {
	if latest := d.latest.Load(); latest != nil {
		return latest.recipients
	}
	return nil
}

func (d *DB) View(ctx context.Context, read func(kv.Reader) error) error {
	earlier := d.latest.Load()
	return d.backend.View(ctx, func(r kv.Reader) error { return read(&reader{Reader: r, db: d, earlier: earlier}) })
}

func (d *DB) Update(ctx context.Context, change func(kv.Reader) ([]kv.Pair, error)) error {
	return d.backend.Update(ctx, func(stored kv.Reader) ([]kv.Pair, error) {
		r := &reader{Reader: stored, db: d, earlier: d.latest.Load()}
		writes, err := change(r)
		if err != nil || len(writes) == 0 {
			return nil, err
		}
		if err := r.needHeader(); err != nil {
			return nil, err
		}
		if r.unlocked == nil {
			return writes, nil
		}
		return r.unlocked.sealAll(writes)
	})
}

// Rewrite is Update, but also stores every entry anew: under a new data key for the recipients, or in the
// clear if there are none. It is all or nothing. The backend may keep the old entries until Purge.
func (d *DB) Rewrite(ctx context.Context, to crypt.Recipients, change func(kv.Reader) ([]kv.Pair, error)) error {
	var next *sealer
	if len(to) > 0 {
		var err error
		next, err = newSealer(d.layout, to)
		if err != nil {
			return err
		}
	}
	err := d.backend.Replace(ctx, func(stored kv.Reader) ([]kv.Pair, error) {
		buffer := kv.NewBuffer(&reader{Reader: stored, db: d, earlier: d.latest.Load()})
		writes, err := change(buffer)
		if err != nil {
			return nil, err
		}
		buffer.Write(writes)
		all, err := buffer.Scan(kv.Range{})
		if err != nil {
			return nil, err
		}
		return next.sealAll(all)
	})
	if err == nil && next != nil {
		// The caller can finish its work even if its own identity is not among the recipients.
		d.latest.Store(&unlocked{sealer: next})
	}
	return err
}

// Purge has the backend give up what it still holds of the entries from before a Rewrite.
func (d *DB) Purge(ctx context.Context) error { return d.backend.Purge(ctx) }

// unlock opens a stored header. It returns nil for one in the clear.
func (d *DB) unlock(stored []byte) (*unlocked, error) {
	if !bytes.HasPrefix(stored, envelopeStart) {
		return nil, nil
	}
	latest := d.latest.Load()
	if latest != nil && bytes.Equal(latest.stored, stored) {
		return latest, nil
	}
	e, err := parseEnvelope(d.layout.Header, stored)
	if err != nil {
		return nil, err
	}
	opened := &unlocked{stored: stored}
	if latest != nil && latest.isFor(e) {
		opened.sealer = latest.sealer
	} else {
		opened.sealer, err = unwrapSealer(d.layout, e, d.identity)
		if err != nil {
			return nil, err
		}
	}
	header, err := opened.open(kv.Pair{Key: d.layout.Header, Value: e.Header})
	if err != nil {
		return nil, err
	}
	opened.header = header.Value
	return opened, nil
}
