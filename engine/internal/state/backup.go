package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state/crypt"
	"github.com/plangate/plangate/engine/internal/state/kv"
)

// A backup is JSON Lines: a backupHeader, then a backupLine for each key, in order.
type backupHeader struct {
	Format int       `json:"plangate_backup"`
	Estate string    `json:"estate"`
	Made   time.Time `json:"made"`
	// SHA256 covers everything after the header's line.
	SHA256 string `json:"sha256"`
	// Recipients are those of an encrypted state, which a restore encrypts for again.
	Recipients crypt.Recipients `json:"recipients,omitempty"`
}

type backupLine struct {
	Key   string `json:"key"`
	Value []byte `json:"value"`
}

// Backup returns the whole state, secrets included, in a form that either backend can restore.
// That of an encrypted state is encrypted for the same recipients.
func (tx *Tx) Backup() ([]byte, error) {
	var body bytes.Buffer
	lines := json.NewEncoder(&body)
	err := kv.Each(tx.kv, kv.Range{}, func(pair kv.Pair) (bool, error) {
		if strings.HasPrefix(pair.Key, feedPrefix) || pair.Key == unfinishedKey {
			return true, nil
		}
		return true, lines.Encode(backupLine(pair))
	})
	if err != nil {
		return nil, err
	}
	store := tx.batch.store
	recipients := store.Recipients()
	header, err := json.Marshal(backupHeader{formatVersion, store.Estate(), tx.Now(), hashOf(body.Bytes()), recipients})
	if err != nil {
		return nil, err
	}
	return crypt.Backup.Seal(bytes.Join([][]byte{header, body.Bytes()}, []byte("\n")), recipients)
}

// backup is a backup that has been read and checked.
type backup struct {
	meta  meta
	pairs []kv.Pair
	slots []slot
	// recipients is nil unless the file was encrypted.
	recipients crypt.Recipients
}

func readBackup(file []byte, identity *crypt.Identity) (*backup, error) {
	data, err := crypt.Backup.Open("the backup", file, identity)
	if err != nil {
		return nil, err
	}
	invalid := func(problem string) error {
		return fault.New(fault.InvalidArgument,
			`Name a file that "plangate state backup" wrote, or a recovery file. Nothing was changed.`,
			"the file %s", problem)
	}
	first, body, _ := bytes.Cut(data, []byte("\n"))
	var header backupHeader
	switch err := json.Unmarshal(first, &header); {
	case header.Format > formatVersion:
		return nil, newerFormat("the backup", header.Format)
	case err != nil || header.Format < 1:
		return nil, invalid("is not a backup of a plangate state")
	case hashOf(body) != header.SHA256:
		return nil, invalid("is a backup that was cut short or altered")
	}
	b := new(backup)
	if crypt.Backup.Holds(file) {
		b.recipients = header.Recipients
	}
	lines := json.NewDecoder(bytes.NewReader(body))
	for {
		var line backupLine
		err := lines.Decode(&line)
		if errors.Is(err, io.EOF) && b.meta.Format == header.Format {
			return b, nil
		}
		if err != nil || !b.add(kv.Pair(line)) {
			return nil, invalid("is a backup with an entry that cannot be read")
		}
	}
}

func (b *backup) add(pair kv.Pair) bool {
	b.pairs = append(b.pairs, pair)
	switch {
	case pair.Key == metaKey:
		return json.Unmarshal(pair.Value, &b.meta) == nil
	case strings.HasPrefix(pair.Key, recordPrefix):
		s, ok := decodeSlot(pair.Value)
		b.slots = append(b.slots, s)
		return ok
	}
	return pair.Key != ""
}
