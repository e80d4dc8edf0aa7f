package tools

import (
	"cmp"
	"context"
	"fmt"

	"github.com/plangate/plangate/engine"
)

const (
	logListing = "log"
	// defaultLogLimit is how many transactions a page lists, and listedChanges how many changes of each.
	defaultLogLimit = 20
	listedChanges   = 20
)

var logTool = define(Tool{
	Name:  "log",
	Title: "Read the transaction log",
	Description: "List applies, newest first, including refused and interrupted ones: " +
		"who, when, why, and which records they wrote. " +
		"With `txn`, list all the changes of that one.",
	ReadOnly: true, Idempotent: true,
}, fetchLog, presentLog)

type logInput struct {
	Txn   text  `json:"txn,omitempty" jsonschema:"Show only this transaction."`
	Addr  text  `json:"addr,omitempty" jsonschema:"List only the transactions that touched this address."`
	Limit count `json:"limit,omitempty" jsonschema:"List at most this many. Default 20."`
	continuation
}

func (in logInput) scope() text   { return in.Txn + " " + in.Addr }
func (in logInput) pageSize() int { return min(cmp.Or(int(in.Limit), defaultLogLimit), batchSize) }

type logPage struct {
	Transactions []engine.Transaction `json:"transactions"`
	paging
}

func fetchLog(ctx context.Context, c call, in logInput) ([]engine.Transaction, error) {
	if err := c.checkCursor(ctx, in.Cursor, logListing, in.scope()); err != nil {
		return nil, err
	}
	request := engine.LogRequest{
		Txn:    string(in.Txn),
		Addr:   string(in.Addr),
		Before: in.Cursor.key,
		Limit:  int(in.Limit),
	}
	if !c.whole {
		request.Limit = in.pageSize() + 1 // One more shows whether another page follows.
	}
	return c.engine.Log(ctx, c.caller, request)
}

func presentLog(c call, in logInput, all []engine.Transaction) (page logPage) {
	if in.Txn != "" && len(all) == 1 {
		return presentTransaction(c, in, all[0])
	}
	page.Transactions = fillWith(all[:min(len(all), in.pageSize())], c.room(page), "transactions", &page.paging,
		func(txn engine.Transaction) engine.Transaction {
			txn.Changes = txn.Changes[:min(len(txn.Changes), listedChanges)]
			return txn
		})
	for i := range page.Transactions {
		if total := len(all[i].Changes); total > listedChanges {
			path := fmt.Sprintf("transactions[%d].changes", i)
			page.note([]string{cutNote(path, listedChanges, total, "items; txn lists all")})
		}
	}
	if shown := len(page.Transactions); shown < len(all) {
		page.NextCursor = cursor{listing: logListing, key: all[shown-1].Txn, scope: string(in.scope())}.String()
	}
	return page
}

// presentTransaction pages through the changes of one transaction.
func presentTransaction(c call, in logInput, txn engine.Transaction) (page logPage) {
	changes := txn.Changes
	txn.Changes = nil
	txn, cuts := shrink(txn, c.headBytes(), "transactions[0]")
	page.note(cuts)
	txn.Changes = fill(from(changes, in.Cursor), c.room(txn), "transactions[0].changes", &page.paging)
	page.Transactions = []engine.Transaction{txn}
	in.Cursor.scope = string(in.scope())
	page.advance(in.Cursor, logListing, len(txn.Changes), len(changes))
	return page
}
