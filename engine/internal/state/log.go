package state

import (
	"cmp"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/engine/internal/state/process"
)

// Txn is one apply in the log.
type Txn struct {
	ID string `json:"id"`
	// Kind is "apply", "destroy" or "import".
	Kind    string        `json:"kind"`
	PlanID  string        `json:"plan_id,omitempty"`
	Actor   string        `json:"actor"`
	Command string        `json:"command,omitempty"`
	Reason  string        `json:"reason,omitempty"`
	Message string        `json:"message,omitempty"`
	Status  report.Status `json:"status"`
	Started time.Time     `json:"started"`
	Ended   time.Time     `json:"ended,omitzero"`

	Planned   int          `json:"planned"`
	Added     int          `json:"added"`
	Changed   int          `json:"changed"`
	Destroyed int          `json:"destroyed"`
	Forgotten int          `json:"forgotten,omitempty"`
	Error     *fault.Error `json:"error,omitempty"`
	Uncertain []addr.Addr  `json:"uncertain,omitempty"`

	// Tags is nil if the transaction says nothing about the estate's tags.
	Tags *TxnTags `json:"tags,omitempty"`

	// Seq is its place in the log.
	Seq uint64 `json:"seq"`
}

// Entry is what a transaction did to one record.
type Entry struct {
	Addr   addr.Addr     `json:"addr"`
	Action report.Action `json:"action"`
	From   uint64        `json:"from"`
	To     uint64        `json:"to"`
	// Done is set once the node's whole change was carried out.
	Done bool `json:"done,omitempty"`
}

// NewTxnID returns a fresh name for a transaction.
func NewTxnID() string { return "txn-" + randomHex(6) }

// Begin takes every lock of the claim, or none, and logs txn as running. It fills in Status, Started and Seq.
func (tx *Tx) Begin(txn *Txn, claim Claim) error {
	if err := tx.CheckLocks(txn.Actor, claim); err != nil {
		return err
	}
	txn.Status = report.Running
	txn.Started = tx.Now()
	if err := tx.appendTxn(txn); err != nil {
		return err
	}
	tx.holders = nil
	tx.batch.store.claims.Delete(txn.ID) // An attempt that was rolled back may have left its own.
	h := holder{Txn: txn.ID, Process: process.Self(), Session: tx.batch.store.session, Heartbeat: tx.Now()}
	return cmp.Or(tx.put(claimPrefix+txn.ID, claim.locks()), tx.put(runningPrefix+txn.ID, h))
}

// Refuse logs txn as rejected, with its Error as the message.
// If it has begun after all, in a commit that was reported as failed, it is interrupted and loses its locks.
func (tx *Tx) Refuse(txn *Txn) error {
	logged, begun, err := load[*Txn](tx, txnPrefix+txn.ID)
	switch {
	case err != nil:
		return err
	case begun && logged.Status == report.Running:
		return tx.interrupt(txn.ID, neverStarted)
	case begun:
		return nil
	}
	txn.Status = report.Rejected
	txn.Started = tx.Now()
	txn.Ended = tx.Now()
	if txn.Message == "" && txn.Error != nil {
		txn.Message = txn.Error.Message
	}
	return tx.appendTxn(txn)
}

func (tx *Tx) appendTxn(txn *Txn) error {
	n, _, err := load[counts](tx, countsKey)
	if err != nil {
		return err
	}
	if err := tx.pruneLog(n.Txns); err != nil {
		return err
	}
	n.Txns++
	txn.Seq = n.Txns
	tx.kv.Put(numbered(logPrefix, txn.Seq), []byte(txn.ID))
	return cmp.Or(tx.put(countsKey, n), tx.put(txnPrefix+txn.ID, txn))
}

// Txn returns a transaction, or not_found.
func (tx *Tx) Txn(id string) (*Txn, error) {
	txn, found, err := load[*Txn](tx, named(txnPrefix, id))
	if err == nil && !found {
		err = fault.New(fault.NotFound, "The log lists the transactions that are kept.",
			"there is no transaction %q", id)
	}
	return txn, err
}

// RunningTxns returns the ids of the transactions that have begun and not ended.
func (tx *Tx) RunningTxns() ([]string, error) {
	holders, err := loadAll[holder](tx, runningPrefix)
	var ids []string
	for _, h := range holders {
		ids = append(ids, h.Txn)
	}
	return ids, err
}

// Entries returns the records that a transaction has written, by address.
func (tx *Tx) Entries(id string) ([]Entry, error) { return tx.EntriesUnder(id, "") }

// EntriesUnder returns those of Entries that root covers.
func (tx *Tx) EntriesUnder(id string, root addr.Addr) ([]Entry, error) {
	stored, err := loadAll[journalEntry](tx, entriesOf(id)+keyStart(string(root)))
	var entries []Entry
	for _, e := range stored {
		if e.To > 0 && root.Covers(e.Addr) {
			entries = append(entries, e.Entry)
		}
	}
	return entries, err
}

// Log visits transactions, newest first, until visit returns false.
// If before is not zero it starts below that Seq.
func (tx *Tx) Log(before uint64, visit func(*Txn) (bool, error)) error {
	return kv.Each(tx.kv, newestFirst(logPrefix, before), func(pair kv.Pair) (bool, error) {
		txn, err := tx.Txn(string(pair.Value))
		if err != nil {
			return false, err
		}
		return visit(txn)
	})
}

func newestFirst(prefix string, before uint64) kv.Range {
	span := kv.Range{Prefix: prefix, Reverse: true}
	if before > 0 {
		span.After = numbered(prefix, before)
	}
	return span
}
