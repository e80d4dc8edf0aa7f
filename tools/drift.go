package tools

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"github.com/plangate/plangate/engine"
)

const driftListing = "drift"

var driftTool = define(Tool{
	Name:  "drift",
	Title: "Find drift",
	Description: "Read real objects from their providers and report those that changed or vanished outside plangate. " +
		"Changes no infrastructure, but marks what it finds, so that the next plan repairs it. " +
		"`noted` lists differences that ask for nothing, and `unread` what a provider failed to read. " +
		"An empty `drifted` with no `unread` and no `status` means that there is no drift.",
	Idempotent: true, OpenWorld: true,
}, joinable(longCall[driftInput, *engine.DriftReport]{fetch: fetchDrift, running: readingPage}), presentDrift)

type driftInput struct {
	Only  selection `json:"only,omitempty" jsonschema:"Read only the resources under these addresses. Leave out to read all."`
	Due   flag      `json:"due,omitempty" jsonschema:"Read only records that are older than their refresh age, oldest first, and plan nothing."`
	Limit count     `json:"limit,omitempty" jsonschema:"With due: read at most this many."`
	Tags  tags      `json:"tags,omitempty" jsonschema:"Values for @tag(name) attributes, or for a .tf root's variables."`
	waitArgument
	continuation
}

type driftPage struct {
	engine.DriftReport
	Drifted []driftedView `json:"drifted"`
	Noted   []notedView   `json:"noted,omitempty"`
	progress
	paging
}

type driftedView struct {
	engine.Drifted
	Differences []difference `json:"differences,omitempty"`
}

type notedView struct {
	engine.Noted
	Differences []difference `json:"differences,omitempty"`
}

// readingPage stands for a report that is still being made.
func readingPage(c call) any {
	report := engine.DriftReport{Time: time.Now().UTC(), Root: c.engine.Root(), Actor: c.caller.Actor}
	return driftPage{DriftReport: report, Drifted: []driftedView{}, progress: c.running()}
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

func driftNext(report *engine.DriftReport) string {
	const repair = "Call plan to put back what the specification says, or edit it to keep what you found."
	switch {
	case slices.ContainsFunc(report.Drifted, func(d engine.Drifted) bool { return d.Gone }):
		return repair + " gone is all that the provider says of an object, and state has what it was. " +
			"Some, such as local, say so of a file that was only edited; the repair then overwrites that edit."
	case len(report.Drifted) > 0:
		return repair
	default:
		return ""
	}
}

// presentDrift pages through the report's lists, one after another: drifted, unread, noted and read.
func presentDrift(c call, in driftInput, report *engine.DriftReport) driftPage {
	head := driftPage{DriftReport: *report}
	head.DriftReport.Drifted = nil
	head.Unread = nil
	head.DriftReport.Noted = nil
	head.Read = nil
	head.Next = driftNext(report)
	page, cuts := shrink(head, c.headBytes(), "")
	page.note(cuts)

	pager := &driftPager{call: c, page: &page, offset: in.Cursor.offset}
	page.Drifted = nextList(pager, "drifted", report.Drifted, func(item engine.Drifted) driftedView {
		view := driftedView{Drifted: item}
		view.Difference, view.Differences = c.shortDifference(item.Difference)
		return view
	})
	page.Unread = nextList(pager, "unread", report.Unread, func(item engine.Unread) engine.Unread { return item })
	page.Noted = nextList(pager, "noted", report.Noted, func(item engine.Noted) notedView {
		view := notedView{Noted: item}
		view.Difference, view.Differences = c.shortDifference(item.Difference)
		return view
	})
	if report.Read != nil {
		page.Read = nextList(pager, "read", report.Read, func(item string) string { return item })
	}

	at := in.Cursor
	if !at.given() && pager.shown < pager.total {
		at.key = c.reports.hold(report)
	}
	page.advance(at, driftListing, pager.shown, pager.total)
	return page
}

// driftPager counts the items of a report's lists as one sequence, of which a page shows those from offset on.
type driftPager struct {
	call call
	page *driftPage
	// total counts the items of the lists so far, and shown those of them that are on the page.
	offset, shown, total int
}

// nextList returns the part of the next list that belongs on the page.
func nextList[T, View any](p *driftPager, name string, items []T, view func(T) View) []View {
	first := p.offset + p.shown - p.total // Negative while an earlier list has items left.
	p.total += len(items)
	room := p.call.room(*p.page)
	if first < 0 || (p.shown > 0 && room <= p.call.headBytes()) {
		return []View{}
	}
	part := fillWith(from(items, cursor{offset: first}), room, name, &p.page.paging, view)
	p.shown += len(part)
	return part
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
