package tools

import (
	"context"

	"github.com/plangate/plangate/engine"
)

const locksListing = "locks"

var locksTool = define(Tool{
	Name:  "locks",
	Title: "List locks and reservations",
	Description: "List who holds what: the locks of running applies, and reservations with their expiry. " +
		"Use it after `locked` or `reserved`.",
	ReadOnly: true, Idempotent: true,
}, fetchLocks, presentLocks)

type locksInput struct{ continuation }

type locksPage struct {
	Locks []engine.Lock `json:"locks"`
	paging
}

func fetchLocks(ctx context.Context, c call, in locksInput) ([]engine.Lock, error) {
	if err := c.checkCursor(ctx, in.Cursor, locksListing, ""); err != nil {
		return nil, err
	}
	return c.engine.Locks(ctx, c.caller)
}

func presentLocks(c call, in locksInput, locks []engine.Lock) (page locksPage) {
	page.Locks = fill(from(locks, in.Cursor), c.room(page), "locks", &page.paging)
	page.advance(in.Cursor, locksListing, len(page.Locks), len(locks))
	return page
}
