package activity

import (
	"maps"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/state"
)

// entriesAtOnce bounds what is read of the transcript in one call of the backend.
const entriesAtOnce = 256

// Watch is how far a reader has come. It follows the transcript, which has an entry for every plan, ruling and
// apply, so a look costs what has happened since the last. A Watch is a value: Next leaves it as it was.
type Watch struct {
	// looked is when the last look began, on this machine's clock.
	looked time.Time
	estate string
	// seq is the last entry of the transcript that was read.
	seq uint64
	// running holds the applies whose end is still to be told.
	running map[string]bool
	records *state.Snapshot
}

// NewWatch returns a watch for all that happens from now on. The state need not exist yet.
func NewWatch() Watch { return Watch{looked: time.Now()} }

// Next returns what has happened since the watch last looked, oldest first, and the watch for the next look.
func (w Watch) Next(tx *state.Tx, estate string) ([]Activity, Watch, error) {
	l := look{tx: tx, Watch: w, since: tx.Now().Add(-time.Since(w.looked))}
	l.looked = time.Now()
	l.running = map[string]bool{}
	maps.Copy(l.running, w.running)
	if err := l.all(estate); err != nil {
		return nil, w, err
	}
	slices.SortStableFunc(l.found, func(a, b Activity) int { return a.Time.Compare(b.Time) })
	return l.found, l.Watch, nil
}

// look is one call of Next.
type look struct {
	Watch
	tx *state.Tx
	// since is when the previous look began, on the state's clock.
	since time.Time
	found []Activity
}

func (l *look) all(estate string) error {
	head, err := l.tx.TranscriptHead()
	if err != nil {
		return err
	}
	// At the first look, and in a state that was replaced or restored, the watch's place means nothing.
	if l.estate != estate || head.Seq < l.seq {
		l.estate = estate
		if err := l.findPlace(head.Seq); err != nil {
			return err
		}
	}
	if err := l.readTranscript(head.Seq); err != nil {
		return err
	}
	if err := l.noteEndedApplies(); err != nil {
		return err
	}
	return l.noteDrift()
}

// findPlace goes back from the newest entry to the last one that is no news.
func (l *look) findPlace(newest uint64) error {
	l.records = nil
	for l.seq = newest; l.seq > 0; l.seq-- {
		entries, err := l.tx.Transcript(l.seq-1, 1)
		if err != nil {
			return err
		}
		if len(entries) == 0 || entries[0].Time.Before(l.since) {
			break
		}
	}
	running, err := l.tx.RunningTxns()
	for _, id := range running {
		l.running[id] = true
	}
	return err
}

func (l *look) readTranscript(newest uint64) error {
	for l.seq < newest {
		entries, err := l.tx.Transcript(l.seq, entriesAtOnce)
		if err != nil || len(entries) == 0 {
			return err
		}
		for _, entry := range entries {
			if err := l.noteEntry(entry); err != nil {
				return err
			}
			l.seq = entry.Seq
		}
	}
	return nil
}

// add keeps an activity, unless this look has it already.
func (l *look) add(activity Activity) {
	if !slices.ContainsFunc(l.found, func(other Activity) bool { return other.ID == activity.ID }) {
		l.found = append(l.found, activity)
	}
}
