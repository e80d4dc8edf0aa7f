package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state/kv"
)

// A backup is JSON Lines: a backupHeader, then a backupLine for each key, in order.
type backupHeader struct {
	Format int       `json:"plangate_backup"`
	Estate string    `json:"estate"`
	Made   time.Time `json:"made"`
	// SHA256 covers everything after the header's line.
	SHA256 string `json:"sha256"`
}

type backupLine struct {
	Key   string `json:"key"`
	Value []byte `json:"value"`
}

// Backup returns the whole state, secrets included, in a form that either backend can restore.
func (tx *Tx) Backup() ([]byte, error) {
	var body bytes.Buffer
	lines := json.NewEncoder(&body)
	err := kv.Each(tx.kv, kv.Range{}, func(pair kv.Pair) (bool, error) {
		if strings.HasPrefix(pair.Key, feedPrefix) {
			return true, nil
		}
		return true, lines.Encode(backupLine(pair))
	})
	if err != nil {
		return nil, err
	}
	header, err := json.Marshal(backupHeader{formatVersion, tx.batch.store.Estate(), tx.Now(), hashOf(body.Bytes())})
	return bytes.Join([][]byte{header, body.Bytes()}, []byte("\n")), err
}

// backup is a backup that has been read and checked.
type backup struct {
	meta  meta
	pairs []kv.Pair
	slots []slot
}

func readBackup(data []byte) (*backup, error) {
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
	for lines := json.NewDecoder(bytes.NewReader(body)); ; {
		var line backupLine
		if err := lines.Decode(&line); errors.Is(err, io.EOF) && b.meta.Format == header.Format {
			return b, nil
		} else if err != nil || !b.add(kv.Pair(line)) {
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
