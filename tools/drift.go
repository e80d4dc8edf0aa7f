package tools

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"

	"github.com/plangate/plangate/engine"
)

const driftListing = "drift"

var driftTool = define(Tool{
	Name:  "drift",
	Title: "Find drift",
	Description: "Read real objects from their providers and report those that changed or vanished outside plangate. " +
		"Changes no infrastructure, but marks what it finds, so that the next plan repairs it. " +
		"An empty `drifted` means that there is none.",
	Idempotent: true, OpenWorld: true,
}, fetchDrift, presentDrift)

type driftInput struct {
	Only  selection `json:"only,omitempty" jsonschema:"Read only the resources under these addresses. Leave out to read all."`
	Due   flag      `json:"due,omitempty" jsonschema:"Read only records that are older than their refresh age, oldest first, and plan nothing."`
	Limit count     `json:"limit,omitempty" jsonschema:"With due: read at most this many."`
	Tags  tags      `json:"tags,omitempty" jsonschema:"Values for @tag(name) attributes."`
	continuation
}

type driftPage struct {
	engine.DriftReport
	paging
}

func fetchDrift(ctx context.Context, c call, in driftInput) (*engine.DriftReport, error) {
	if err := c.checkCursor(ctx, in.Cursor, driftListing, ""); err != nil {
		return nil, err
	}
	if !in.Cursor.given() {
		return c.engine.Drift(ctx, c.caller, engine.DriftRequest{
			Inputs: engine.Inputs{Tags: in.Tags}, Only: in.Only, Due: bool(in.Due), Limit: int(in.Limit),
		})
	}
	report := c.reports.find(in.Cursor.key)
	if report == nil {
		return nil, c.refuseCursor(ctx, "belongs to a report that this server no longer holds")
	}
	c.answered(ctx)
	return report, nil
}

// presentDrift pages through the drifted records, and then through the addresses that were read.
func presentDrift(c call, in driftInput, report *engine.DriftReport) driftPage {
	head := driftPage{DriftReport: *report}
	head.Drifted = nil
	head.Read = nil
	page, cuts := shrink(head, c.headBytes(), "")
	page.note(cuts)
	at := in.Cursor
	page.Drifted = fill(from(report.Drifted, at), c.room(page), "drifted", &page.paging)
	shown := len(page.Drifted)
	if report.Read != nil {
		page.Read = []string{}
		read := at.offset + shown - len(report.Drifted) // Negative while drifted records are left.
		if read >= 0 && c.room(page) > c.headBytes() {
			page.Read = fill(from(report.Read, cursor{offset: read}), c.room(page), "read", &page.paging)
		}
		shown += len(page.Read)
	}
	total := len(report.Drifted) + len(report.Read)
	if !at.given() && shown < total {
		at.key = c.reports.hold(report)
	}
	page.advance(at, driftListing, shown, total)
	return page
}

// heldReports keeps the latest drift reports that had more pages.
// Making one again would read every object again, and with due it would read other ones.
type heldReports struct {
	mu   sync.Mutex
	held []heldReport // guarded by mu; oldest first
}

type heldReport struct {
	key    string
	report *engine.DriftReport
}

func (h *heldReports) hold(report *engine.DriftReport) (key string) {
	const most = 16
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.held) == most {
		h.held = slices.Delete(h.held, 0, 1)
	}
	key = rand.Text()
	h.held = append(h.held, heldReport{key, report})
	return key
}

func (h *heldReports) find(key string) *engine.DriftReport {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, held := range h.held {
		if held.key == key {
			return held.report
		}
	}
	return nil
}
