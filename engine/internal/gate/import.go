package gate

import (
	"context"
	"fmt"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
	"github.com/plangate/plangate/engine/internal/work/handover"
)

// Import is a state file that is to take the place of all records and outputs.
type Import struct {
	File   *tfstate.File
	Estate *handover.Estate
	// Txn is the id that the records name.
	Txn    string
	Reason string
	// Force lets it replace records and outputs that exist.
	Force bool
}

// Import stores a state file in one transaction, under the locks of all that it writes, and logs it.
// It returns warnings of what was lost. A refusal changes nothing but the transcript.
func (g *Gate) Import(ctx context.Context, call *state.Call, caller Caller, in Import) (warnings []string, err error) {
	if err := caller.RequireOperator("state import"); err != nil {
		return nil, err
	}
	imported := handover.OriginOf(in.File, call.Store.Key())
	call.Entry.Txn = in.Txn
	err = call.Commit(ctx, func(tx *state.Tx) error {
		warnings, err = checkReplaced(tx, in)
		if err != nil {
			return err
		}
		txn := &state.Txn{
			ID: in.Txn, Kind: "import", Actor: caller.Actor, Command: caller.Command, Reason: in.Reason,
			Message: fmt.Sprintf("imported serial %d of the state %q", in.File.Serial, in.File.Lineage),
		}
		dropped, err := tx.Import(txn, in.Estate.Records, in.Estate.Outputs)
		if err != nil {
			return err
		}
		if len(dropped) > 0 {
			warnings = append(warnings,
				"the file lacks these, so their records are dropped and their objects stay: "+addr.Join(dropped))
		}
		return tx.PutOrigin(imported)
	})
	if err != nil {
		call.Entry.Txn = ""
		return nil, err
	}
	return warnings, nil
}

// checkReplaced refuses to replace anything without force, and with force warns of a file that looks mistaken.
func checkReplaced(tx *state.Tx, in Import) (warnings []string, err error) {
	current, err := tx.Snapshot()
	if err != nil || (!current.HasResources() && len(current.Outputs) == 0) {
		return nil, err
	}
	origin, err := tx.Origin()
	if err != nil {
		return nil, err
	}
	doubt := ""
	switch {
	case origin == nil || origin.Lineage != in.File.Lineage:
		doubt = "the file is of another lineage than the records that were here"
	case in.File.Serial < origin.LastSerial():
		doubt = fmt.Sprintf("the file is older than the one that was last imported or exported (serial %d, not %d)",
			in.File.Serial, origin.LastSerial())
	}
	if !in.Force {
		message := "the state holds an estate already"
		if doubt != "" {
			message += ", and " + doubt
		}
		return nil, fault.New(fault.InvalidArgument,
			`To replace all its records and outputs, run "plangate state backup FILE" and then add --force. `+
				"Nothing was changed.", "%s", message)
	}
	if doubt == "" {
		return nil, nil
	}
	return []string{doubt}, nil
}
