package activity

import (
	"bytes"
	"crypto/sha256"
	"fmt"

	"github.com/plangate/plangate/engine/internal/state"
)

// noteDrift tells of the marks that reads have left since the last look, whichever command or tool made them.
// Drift that is found again, and is still the same, is no news.
func (l *look) noteDrift() error {
	before := l.records
	records, err := l.tx.Snapshot()
	if err != nil {
		return err
	}
	l.records = records
	if before != nil && before.Seq == records.Seq {
		return nil
	}
	activity := Activity{Kind: Drift}
	digest := sha256.New()
	for _, a := range records.Since(before) {
		record, exists := records.Records.Get(a)
		if !exists || !l.newlyDrifted(record, before) {
			continue
		}
		fmt.Fprintln(digest, a, record.Mark, record.Revision)
		activity.Drifted = append(activity.Drifted, string(a))
		if record.Mark == state.MarkGone {
			activity.Summary.Add++
		} else {
			activity.Summary.Change++
		}
	}
	if len(activity.Drifted) > 0 {
		activity.ID = fmt.Sprintf("drift %x", digest.Sum(nil))
		activity.Time = l.tx.Now()
		activity.ReviewURL = l.tx.PageURL("/drift")
		l.add(activity)
	}
	return nil
}

func (l *look) newlyDrifted(record *state.Record, before *state.Snapshot) bool {
	if record.Mark == "" || record.Mark == state.MarkAffected {
		return false
	}
	if before == nil {
		return !record.ReadAt.Before(l.since)
	}
	earlier, existed := before.Records.Get(record.Addr)
	if !existed || earlier.Mark != record.Mark {
		return true
	}
	return record.Mark == state.MarkChanged && !bytes.Equal(attributesOf(earlier), attributesOf(record))
}

func attributesOf(record *state.Record) []byte {
	if record.Object == nil {
		return nil
	}
	return record.Object.Attributes
}
