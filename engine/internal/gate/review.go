package gate

import (
	"context"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
)

// Review shows a stored plan to an approver, with a warning if the root has moved on from it.
func (g *Gate) Review(ctx context.Context, store *state.Store, caller Caller, id string) (*report.Document, error) {
	viewer := caller.Viewer()
	viewer.Approver = true
	doc, err := g.Plans.Show(ctx, store, viewer, id, secrets.Projection{})
	if err != nil || (doc.Status != report.NeedsApproval && doc.Status != report.Ready) {
		return doc, err
	}
	// The warning is only advice, so a failure gives none.
	reasons, err := g.outdated(ctx, store, caller, id)
	if err == nil && len(reasons) > 0 {
		doc.Warnings = append(doc.Warnings,
			"as this root stands now, the plan would be refused as stale: "+strings.Join(reasons, "; "))
	}
	return doc, nil
}

func (g *Gate) outdated(ctx context.Context, store *state.Store, caller Caller, id string) ([]string, error) {
	catalog, err := g.Catalogs.Catalog()
	if err != nil {
		return nil, err
	}
	p, err := g.Plans.Load(ctx, store, id)
	if err != nil {
		return nil, err
	}
	work := Work{Store: store, Terms: Terms{Catalog: catalog}, Plan: p, Part: p.Changes}
	source, err := g.checkSource(caller.admitting(ctx, p), work, nil, false)
	return source.outdated, err
}
