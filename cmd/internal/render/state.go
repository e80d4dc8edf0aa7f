package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/review"
)

// Locks lists locks and reservations with their holders.
func Locks(locks []engine.Lock) string {
	if len(locks) == 0 {
		return "No locks or reservations held.\n"
	}
	rows := make([][]string, len(locks))
	for i, lock := range locks {
		holder := fmt.Sprintf("locked by %s, pid %d on %s since %s: %s",
			lock.Actor, lock.PID, lock.Host, Time(lock.Since), lock.Command)
		if lock.Kind == "reservation" {
			reason := pick(lock.Reason == "", "", ": "+lock.Reason)
			holder = fmt.Sprintf("reserved by %s until %s%s", lock.Actor, Time(lock.Until), reason)
		}
		rows[i] = []string{lock.Addr, holder + pick(lock.Stale, " [stale]", "")}
	}
	return Table(rows)
}

// Log writes transactions with what each did.
func (s Style) Log(transactions []engine.Transaction) string {
	if len(transactions) == 0 {
		return "No transactions.\n"
	}
	p := s.page()
	for _, t := range transactions {
		took := pick(t.Ended.IsZero(), s.Now, t.Ended).Sub(t.Started).Round(time.Millisecond)
		p.linef(bold, "%s  %-8s %-9s %s %s", t.Txn, t.Kind, t.Status, Time(t.Started), took)
		if t.Command != "" {
			p.linef(plain, "    %s", t.Command)
		}
		p.linef(plain, "    actor %s%s", t.Actor, pick(t.Reason == "", "", ": "+t.Reason))
		for line := range strings.Lines(t.Message) {
			p.linef(plain, "    %s", strings.TrimSuffix(line, "\n"))
		}
		if t.Status != engine.StatusRejected && t.Kind != "import" {
			p.linef(plain, "    %d added, %d changed, %d destroyed", t.Added, t.Changed, t.Destroyed)
		}
		for _, c := range t.Changes {
			p.linef(plain, "    %-8s %s  r%d -> r%d", c.Action, c.Addr, c.FromRevision, c.ToRevision)
		}
		for _, addr := range t.Uncertain {
			p.linef(yellow, "    uncertain %s", addr)
		}
	}
	return p.String()
}

// RecordList lists records, one a line.
func RecordList(records []engine.Record) string {
	rows := make([][]string, len(records))
	for i, r := range records {
		rows[i] = []string{r.Addr, r.Type, fmt.Sprint("r", r.Revision), strings.Join(marks(r), ", ")}
	}
	return Table(rows)
}

func marks(r engine.Record) []string {
	all := []string{
		pick(r.Mode == engine.ModeData, "data source", ""),
		pick(r.Drift != "", "drift: "+r.Drift, ""),
		pick(r.Tainted, "tainted", ""),
		pick(r.Uncertain, "uncertain", ""),
		pick(r.PreventDestroy, "prevent_destroy", ""),
		pick(len(r.Deposed) > 0, Count(len(r.Deposed), "deposed object"), ""),
	}
	return slices.DeleteFunc(all, func(mark string) bool { return mark == "" })
}

// Records writes records with their attributes.
func (s Style) Records(records []engine.Record) string {
	p := s.page()
	for _, r := range records {
		p.gap()
		p.linef(bold, "# %s (%s), revision %d, %s v%s", r.Addr, r.Type, r.Revision, r.Provider, r.ProviderVersion)
		if r.Actor != "" {
			p.linef(faint, "# configuration written by %s in txn %s", r.Actor, r.Txn)
		}
		if len(r.DependsOn) > 0 {
			p.linef(faint, "# depends on %s", strings.Join(r.DependsOn, ", "))
		}
		if marks := marks(r); len(marks) > 0 {
			p.linef(yellow, "# %s", strings.Join(marks, ", "))
		}
		for _, row := range review.Object(r.Addr, r.Language, r.Attributes) {
			p.linef(plain, "%s%s", strings.Repeat("    ", row.Depth), row)
		}
	}
	return p.String()
}
