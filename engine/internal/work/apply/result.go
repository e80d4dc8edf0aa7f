package apply

import (
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
)

// Result says what an apply did, or has done so far.
type Result struct {
	Txn       string        `json:"txn"`
	Status    report.Status `json:"status"`
	Added     int           `json:"added"`
	Changed   int           `json:"changed"`
	Destroyed int           `json:"destroyed"`
	Forgotten int           `json:"forgotten,omitempty"`
	// Imported and Moved count an object also when it changed too.
	Imported int `json:"imported,omitempty"`
	Moved    int `json:"moved,omitempty"`
	// Destroy is set when the plan was made to destroy.
	Destroy bool `json:"destroy,omitempty"`
	// Remaining counts the plan's changes that are not applied yet.
	Remaining int               `json:"remaining"`
	Outputs   report.Attributes `json:"outputs"`
	Warnings  []string          `json:"warnings,omitempty"`
}

// readResult reads a ticket's transaction from the log. One that did not end well is an error that says what was done.
func readResult(ctx context.Context, ticket *gate.Ticket) (*Result, error) {
	work := ticket.Work()
	var result *Result
	var failure *fault.Error
	err := work.Store.View(ctx, func(tx *state.Tx) error {
		txn, err := tx.Txn(ticket.TxnID())
		if err != nil {
			return err
		}
		done, err := ticket.Done(tx)
		if err != nil {
			return err
		}
		remaining := len(work.Plan.Select(nil, done))
		if txn.Status != report.Applied && txn.Status != report.Running {
			entries, err := tx.Entries(txn.ID)
			failure = unfinished(txn, entries, remaining)
			return err
		}
		records, err := tx.Snapshot()
		if err != nil {
			return err
		}
		result = &Result{
			Txn: txn.ID, Status: txn.Status, Added: txn.Added, Changed: txn.Changed, Destroyed: txn.Destroyed,
			Forgotten: txn.Forgotten, Destroy: work.Plan.Destroy, Remaining: remaining, Outputs: report.Attributes{},
		}
		for name, output := range records.Outputs {
			result.Outputs[string(name)] = secrets.Projection{}.Output(output.Value, output.Sensitive)
		}
		return result.countRearranged(tx, work.Plan)
	})
	if err != nil {
		return nil, err
	}
	if failure != nil {
		return nil, failure
	}
	return result, nil
}

// countRearranged counts the imports and moves that the result's transaction has finished.
func (r *Result) countRearranged(tx *state.Tx, p *plan.Plan) error {
	if !slices.ContainsFunc(p.Changes, func(c *plan.Change) bool { return c.ImportID != "" || c.Moves() }) {
		return nil
	}
	entries, err := tx.Entries(r.Txn)
	if err != nil {
		return err
	}
	done := map[addr.Addr]bool{}
	for _, entry := range entries {
		done[entry.Addr] = entry.Done
	}
	for _, c := range p.Changes {
		if done[c.Addr] && c.ImportID != "" {
			r.Imported++
		}
		if done[c.Addr] && c.Moves() {
			r.Moved++
		}
	}
	return nil
}

func unfinished(txn *state.Txn, entries []state.Entry, remaining int) *fault.Error {
	const mostDone = 100
	failure := txn.Error
	if failure == nil {
		failure = fault.New(fault.Interrupted, "Plan again to see what is left to do.",
			"%s was interrupted: %s", txn.ID, txn.Message)
	}
	var details fault.Details
	if failure.Details != nil {
		details = *failure.Details
	}
	details.PlanID = txn.PlanID
	details.Outcome = &fault.Outcome{
		Txn: txn.ID, Status: string(txn.Status), Added: txn.Added, Changed: txn.Changed, Destroyed: txn.Destroyed,
		Remaining: remaining, Uncertain: addr.Strings(txn.Uncertain),
	}
	for _, entry := range entries {
		if entry.Done && len(details.Done) < mostDone {
			details.Done = append(details.Done, string(entry.Addr))
		}
	}
	return failure.With(details)
}
