package state

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/transcripts"
)

// Transcribe appends an entry to the transcript.
func (tx *Tx) Transcribe(entry transcripts.Entry) error {
	head, err := tx.TranscriptHead()
	if err != nil {
		return err
	}
	entry, err = transcripts.Append(head, entry, tx.Now())
	if err != nil {
		return err
	}
	return cmp.Or(tx.put(numbered(transcriptPrefix, entry.Seq), entry), tx.put(transcriptHeadKey, entry.Head()))
}

// TranscriptHead returns the head that the last append left.
func (tx *Tx) TranscriptHead() (transcripts.Head, error) {
	head, _, err := load[transcripts.Head](tx, transcriptHeadKey)
	return head, err
}

// Transcript returns, oldest first, up to limit entries whose Seq is above after.
// An entry that cannot be decoded is returned with its Seq alone, and so fails verification.
func (tx *Tx) Transcript(after uint64, limit int) ([]transcripts.Entry, error) {
	pairs, err := tx.kv.Scan(kv.Range{Prefix: transcriptPrefix, After: numbered(transcriptPrefix, after), Limit: limit})
	if err != nil {
		return nil, err
	}
	entries := make([]transcripts.Entry, len(pairs))
	for i, pair := range pairs {
		seq, err := strconv.ParseUint(strings.TrimPrefix(pair.Key, transcriptPrefix), 16, 64)
		if err != nil {
			return nil, tx.damaged(pair.Key)
		}
		if json.Unmarshal(pair.Value, &entries[i]) != nil || entries[i].Seq != seq {
			entries[i] = transcripts.Entry{Seq: seq}
		}
	}
	return entries, nil
}
