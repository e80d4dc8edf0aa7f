package engine

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
)

// KnownDrift is the drift that earlier reads have found, and that no apply has dealt with yet.
type KnownDrift struct {
	// Drifted gives an attribute as changed only where its masked values differ.
	Drifted []Drifted `json:"drifted"`
	// Resources counts all that are managed. OldestRead is when the one least recently read was read.
	Resources  int       `json:"resources"`
	OldestRead time.Time `json:"oldest_read,omitzero"`
}

// markReasons has the marks that are drift.
var markReasons = map[state.Mark]report.ReasonKind{
	state.MarkChanged:  report.SweepDiffers,
	state.MarkGone:     report.SweepGone,
	state.MarkOutdated: report.ProviderPlans,
	state.MarkRestless: report.NotConverging,
}

// KnownDrift answers from the state alone. [Engine.Drift] asks the providers.
func (e *Engine) KnownDrift(ctx context.Context, caller Caller) (*KnownDrift, error) {
	known := &KnownDrift{Drifted: []Drifted{}}
	err := e.call(ctx, caller, "state", nil, func(c *state.Call) error {
		snapshot, err := c.Store.Snapshot(ctx)
		if err != nil {
			return err
		}
		catalog, _ := e.catalogs.Catalog() // Without it, values are masked more widely.
		for _, record := range snapshot.Records.Under("") {
			if record.Mode == report.Managed {
				known.add(record, catalog)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return known, nil
}

func (k *KnownDrift) add(record *state.Record, catalog *install.Catalog) {
	k.Resources++
	if k.Resources == 1 || record.ReadAt.Before(k.OldestRead) {
		k.OldestRead = record.ReadAt
	}
	kind, drifted := markReasons[record.Mark]
	if !drifted {
		return
	}
	found := Drifted{
		Addr: string(record.Addr), Reasons: []string{report.Reason{Kind: kind}.String()},
		Gone: record.Mark == state.MarkGone,
	}
	if record.Mark == state.MarkChanged && record.BeforeDrift != nil {
		earlier := *record
		earlier.Object = record.BeforeDrift
		found.Before = newRecord(&earlier, catalog, secrets.Projection{}).Attributes
		found.After = newRecord(record, catalog, secrets.Projection{}).Attributes
		for _, name := range slices.Sorted(maps.Keys(found.After)) {
			if !bytes.Equal(found.Before[name], found.After[name]) {
				found.Changed = append(found.Changed, name)
			}
		}
	}
	k.Drifted = append(k.Drifted, found)
}
