package state

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/transcripts"
)

const (
	gapActor = "plangate"
	gapAct   = "gap"
)

// IsGap reports whether an entry stands for calls that could not be transcribed. Its arguments are then a Gap.
// A client can have a call of any name transcribed, but as refused for that name and not as a state_error.
func IsGap(entry transcripts.Entry) bool {
	return entry.Actor == gapActor && entry.Act == gapAct && entry.Outcome == string(fault.StateError)
}

// Gap is a run of calls that were answered while the state took no writes.
type Gap struct {
	Calls int       `json:"calls"`
	From  time.Time `json:"from"`
	To    time.Time `json:"to"`
}

func (g Gap) String() string {
	if g.Calls == 1 {
		return fmt.Sprintf("1 call at %s could not be transcribed", stamp(g.From))
	}
	return fmt.Sprintf("%d calls from %s to %s could not be transcribed", g.Calls, stamp(g.From), stamp(g.To))
}

// plus returns the gap that covers both. g may be empty.
func (g Gap) plus(other Gap) Gap {
	if g.Calls == 0 || other.From.Before(g.From) {
		g.From = other.From
	}
	if other.To.After(g.To) {
		g.To = other.To
	}
	g.Calls += other.Calls
	return g
}

// openGap is one process's gap, which the transcript may not have yet.
//
// So that it outlives its process, it is also the name of an empty file, which a full disk still has room for:
// gap-ESTATE.ID.CALLS.FROM.TO, with the times in seconds since 1970.
type openGap struct {
	Gap
	id string
	// marker is that file's path, or "" if it could not be made.
	marker string
}

// gapList holds the open gaps that a Store knows of.
type gapList struct {
	mu       sync.Mutex
	own      openGap   // guarded by mu; its Calls is zero while there is none
	found    []openGap // guarded by mu; those of other processes
	searched bool      // guarded by mu
}

func (s *Store) markerPrefix() string { return "gap-" + s.Estate() + "." }

// noteMissedCall counts a call that is missing from the transcript.
func (s *Store) noteMissedCall() {
	s.gaps.mu.Lock()
	defer s.gaps.mu.Unlock()
	gap := &s.gaps.own
	now := time.Now().UTC().Truncate(time.Second)
	if gap.Calls == 0 {
		*gap = openGap{Gap: Gap{From: now}, id: randomHex(8)}
	}
	gap.Calls++
	gap.To = now
	name := fmt.Sprintf("%s%s.%d.%d.%d", s.markerPrefix(), gap.id, gap.Calls, gap.From.Unix(), gap.To.Unix())
	gap.marker = moveMarker(gap.marker, s.ownDirs(), name)
}

// moveMarker renames a marker, or else makes it in the first directory that takes it. It returns where it is now.
func moveMarker(old string, dirs []string, name string) string {
	renamed := filepath.Join(filepath.Dir(old), name)
	if old != "" && os.Rename(old, renamed) == nil {
		return renamed
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if os.MkdirAll(dir, 0o700) == nil && os.WriteFile(path, nil, 0o600) == nil {
			return path
		}
	}
	return old
}

// findMarkers returns the gaps that processes on this machine have marked.
func (s *Store) findMarkers() (found []openGap) {
	for _, dir := range s.ownDirs() {
		entries, _ := os.ReadDir(dir) // What cannot be listed has no markers of ours.
		for _, entry := range entries {
			fields, ours := strings.CutPrefix(entry.Name(), s.markerPrefix())
			gap := openGap{marker: filepath.Join(dir, entry.Name())}
			var from, to int64
			_, err := fmt.Sscan(strings.ReplaceAll(fields, ".", " "), &gap.id, &gap.Calls, &from, &to)
			if ours && err == nil {
				gap.From = time.Unix(from, 0).UTC()
				gap.To = time.Unix(to, 0).UTC()
				found = append(found, gap)
			}
		}
	}
	return found
}

// openGaps returns the gaps to record. It looks for those of other processes the first time, or if search is set.
func (s *Store) openGaps(search bool) []openGap {
	s.gaps.mu.Lock()
	defer s.gaps.mu.Unlock()
	own := s.gaps.own
	if search || !s.gaps.searched {
		s.gaps.found = slices.DeleteFunc(s.findMarkers(), func(gap openGap) bool { return gap.id == own.id })
		s.gaps.searched = true
	}
	open := slices.Clone(s.gaps.found)
	if own.Calls > 0 {
		open = append(open, own)
	}
	return open
}

// RecordGaps adds to the transcript every gap that is known on this machine. If it cannot, it returns their sum.
func (s *Store) RecordGaps(ctx context.Context) (unrecorded Gap) {
	open := s.openGaps(true)
	if s.recordGaps(ctx, open) == nil {
		return Gap{}
	}
	for _, gap := range open {
		unrecorded = unrecorded.plus(gap.Gap)
	}
	return unrecorded
}

func (s *Store) recordGaps(ctx context.Context, open []openGap) error {
	if len(open) == 0 {
		return nil
	}
	err := s.Update(ctx, func(tx *Tx) error { return tx.transcribeGaps(open) })
	if err != nil {
		return err
	}
	s.gaps.mu.Lock()
	defer s.gaps.mu.Unlock()
	s.gaps.found = slices.DeleteFunc(s.gaps.found, func(gap openGap) bool { return slices.Contains(open, gap) })
	if slices.Contains(open, s.gaps.own) { // It has not grown meanwhile.
		s.gaps.own = openGap{}
	}
	for _, gap := range open {
		_ = os.Remove(gap.marker) // One that stays is found again, and adds nothing.
	}
	return nil
}

// transcribeGaps adds one entry for the calls that no entry accounts for yet. Two processes may find the same gap.
func (tx *Tx) transcribeGaps(open []openGap) error {
	var gap Gap
	for _, part := range open {
		key := named(gapPrefix, part.id)
		recorded, _, err := load[int](tx, key)
		if err != nil {
			return err
		}
		if recorded >= part.Calls {
			continue
		}
		if err := tx.put(key, part.Calls); err != nil {
			return err
		}
		part.Calls -= recorded
		gap = gap.plus(part.Gap)
	}
	if gap.Calls == 0 {
		return nil
	}
	arguments, err := json.Marshal(gap)
	if err != nil {
		return err
	}
	return tx.Transcribe(transcripts.Entry{
		Actor: gapActor, Act: gapAct, Arguments: arguments, Outcome: string(fault.StateError), Message: gap.String(),
	})
}
