package state

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state/crypt"
	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/engine/internal/state/kv/bolt"
	"github.com/plangate/plangate/engine/internal/state/kv/postgres"
	"github.com/plangate/plangate/engine/internal/state/kv/sealed"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

// Store is one estate's state. It is safe for concurrent use.
type Store struct {
	db kv.DB
	// sealed is db, for what only an encrypted store can do.
	sealed *sealed.DB
	access Access
	meta   meta
	// session tells this Store's applies from those of others in the same process.
	session      string
	maxOpenPlans atomic.Int64

	queue queue
	// lifetime ends at Close. Commits run under it, since they belong to no one caller.
	lifetime   context.Context
	end        context.CancelFunc
	committing sync.Mutex // Held by the committer, so that Close can wait for it.

	warm     atomic.Pointer[Snapshot]
	catching sync.Mutex // Held while warm is brought up to date, and only inside a transaction.

	claims   sync.Map // Transaction id to the *reservations.Locks it holds, which never change.
	journals sync.Map // Transaction id to its *Journal, until its end is stored.

	gaps gapList

	recordsRead, keysRead, keysWritten, calls atomic.Int64
}

type meta struct {
	Format int    `json:"format"`
	Estate string `json:"estate"`
	Key    []byte `json:"key"`
}

// Work counts what a Store has asked of its backend.
type Work struct {
	RecordsRead, KeysRead, KeysWritten int64
	// Calls counts transactions begun and ended, and the reads within them: on PostgreSQL, round trips.
	Calls int64
}

// Access is what a process brings to any state that it opens. Both members may be nil.
type Access struct {
	// Identity opens an encrypted state.
	Identity *crypt.Identity
	Waits    *waits.Reporter
}

// Open is [Access.Open] for a state in the clear.
func Open(ctx context.Context, location string, create bool) (s *Store, created bool, err error) {
	return Access{}.Open(ctx, location, create)
}

// Open opens the state in a directory or at a postgres:// URL.
// With create set it starts an empty one where there is none.
func (a Access) Open(ctx context.Context, location string, create bool) (s *Store, created bool, err error) {
	s, err = a.newStore(ctx, location, create)
	if err != nil {
		return nil, false, err
	}
	err = s.db.View(ctx, s.readMeta)
	if create && errors.Is(err, kv.ErrMissing) {
		err = s.db.Update(ctx, func(r kv.Reader) ([]kv.Pair, error) {
			err := s.readMeta(r)
			created = errors.Is(err, kv.ErrMissing)
			if !created {
				return nil, err
			}
			s.meta = meta{Format: formatVersion, Estate: "estate-" + randomHex(8), Key: randomBytes(32)}
			value, err := json.Marshal(s.meta)
			return []kv.Pair{{Key: metaKey, Value: value}}, err
		})
	}
	if err != nil {
		return nil, false, errors.Join(s.explain(err), s.Close())
	}
	return s, created, nil
}

// newStore returns a store that has yet to learn its meta.
func (a Access) newStore(ctx context.Context, location string, create bool) (*Store, error) {
	backend, err := a.openBackend(ctx, location, create)
	if err != nil {
		return nil, err
	}
	db := sealed.New(backend, layout, a.Identity)
	s := &Store{db: db, sealed: db, access: a, session: randomHex(8)}
	s.lifetime, s.end = context.WithCancel(context.Background())
	return s, nil
}

// IsURL reports whether a location names a database rather than a directory.
func IsURL(location string) bool { return strings.Contains(location, "://") }

func (a Access) openBackend(ctx context.Context, location string, create bool) (kv.Backend, error) {
	if postgres.IsURL(location) {
		db, err := postgres.Open(ctx, location, create, a.Waits)
		return db, storageFault(postgres.Describe(location), err)
	}
	if IsURL(location) || strings.Contains(location, "password=") {
		return nil, fault.New(fault.InvalidArgument, "Set PLANGATE_STATE to a directory or a postgres:// URL.",
			"the state's location is neither a directory nor a postgres:// URL")
	}
	db, err := bolt.Open(ctx, location, create, a.Waits)
	return db, storageFault(location, err)
}

func (s *Store) readMeta(r kv.Reader) (err error) {
	s.meta, err = loadMeta(r, s.Location())
	return err
}

func loadMeta(r kv.Reader, place string) (meta, error) {
	values, err := r.Get(metaKey)
	if err != nil {
		return meta{}, err
	}
	if values[0] == nil {
		if others, err := r.Scan(kv.Range{Limit: 1}); err != nil || len(others) > 0 {
			return meta{}, cmp.Or(err, damaged(metaKey))
		}
		return meta{}, kv.ErrMissing
	}
	var m meta
	err = json.Unmarshal(values[0], &m)
	if m.Format > formatVersion { // A later format may have changed the other members.
		return meta{}, newerFormat("the state at "+place, m.Format)
	}
	if err != nil || m.Format < 1 {
		return meta{}, damaged(metaKey)
	}
	return m, nil
}

// Estate returns the random name that this state was given when it was created.
func (s *Store) Estate() string { return s.meta.Estate }

// Key returns the estate's secret for keyed hashes.
func (s *Store) Key() []byte { return s.meta.Key }

// Location says where the state is, without any password.
func (s *Store) Location() string { return s.db.String() }

// Work returns the counts since Open.
func (s *Store) Work() Work {
	return Work{s.recordsRead.Load(), s.keysRead.Load(), s.keysWritten.Load(), s.calls.Load()}
}

// Close fails the updates that are still waiting, and releases the backend's connections.
func (s *Store) Close() error {
	s.end()
	s.committing.Lock()
	defer s.committing.Unlock()
	return s.db.Close()
}

func (s *Store) explain(err error) error { return storageFault(s.Location(), err) }

// View runs read on one consistent version of the state. It may run read more than once.
func (s *Store) View(ctx context.Context, read func(*Tx) error) error {
	earlier := s.warm.Load()
	var own error
	err := s.db.View(ctx, func(r kv.Reader) error {
		own = nil
		b, err := s.newBatch(r, earlier, nil)
		if err != nil {
			return err
		}
		own = read(b.newTx())
		return cmp.Or(b.reader.failure, own)
	})
	if own != nil && errors.Is(err, own) {
		return own
	}
	return s.explain(err)
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.Read(data) // It never fails.
	return data
}

func randomHex(n int) string { return hex.EncodeToString(randomBytes(n)) }
