package engine

import (
	"context"
	"fmt"
	"strings"

	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
)

// Health is the outcome of one of Doctor's checks.
type Health string

// The outcomes of a check. Only HealthFailed keeps the root from being used.
const (
	HealthOK      Health = "ok"
	HealthWarning Health = "warning"
	HealthFailed  Health = "failed"
)

// Finding is what Doctor found about one subject: root, providers, state, policy or approvers.
type Finding struct {
	Subject string `json:"subject"`
	Health  Health `json:"health"`
	Message string `json:"message"`
	// Next says how to mend it.
	Next string `json:"next,omitempty"`
}

// Doctor checks everything that a plan and its approval need, and starts no provider. Only a direct caller may use it.
func (e *Engine) Doctor(ctx context.Context, caller Caller) ([]Finding, error) {
	if err := caller.atGate().RequireOperator("doctor"); err != nil {
		return nil, err
	}
	findings := []Finding{e.checkRoot(ctx, caller)}
	findings = append(findings, e.checkProviders()...)
	store, err := e.states.Open(ctx)
	if err != nil {
		findings = append(findings, failedCheck("state", e.blameMissingImport(err)))
		if !fault.Is(err, fault.StateMissing) && len(e.options.Policies) == 0 {
			return findings, nil // The state may hold a policy, so nothing can be said of that.
		}
		return append(findings, e.checkPolicies(ctx, nil)), nil
	}
	findings = append(findings, e.checkState(ctx, caller, store)...)
	var stored *judge.Policy
	var approvers plans.Approvers
	err = store.View(ctx, func(tx *state.Tx) (err error) {
		if stored, err = judge.Stored(tx); err == nil {
			approvers, err = plans.LoadApprovers(tx)
		}
		return err
	})
	if err != nil {
		return append(findings, failedCheck("state", err)), nil
	}
	return append(findings, e.checkPolicies(ctx, stored), checkApprovers(approvers)), nil
}

func passedCheck(subject, format string, args ...any) Finding {
	return Finding{Subject: subject, Health: HealthOK, Message: fmt.Sprintf(format, args...)}
}

func doubtfulCheck(subject, next, format string, args ...any) Finding {
	return Finding{Subject: subject, Health: HealthWarning, Message: fmt.Sprintf(format, args...), Next: next}
}

func failedCheck(subject string, err error) Finding {
	failure := fault.From(err, fault.StateError)
	return Finding{Subject: subject, Health: HealthFailed, Message: failure.Message, Next: failure.Next}
}

func (e *Engine) checkRoot(ctx context.Context, caller Caller) Finding {
	validation, err := e.Validate(ctx, caller, Inputs{asForPlan: true})
	switch {
	case err != nil:
		return failedCheck("root", err)
	case !validation.Valid:
		return failedCheck("root", validation.Error)
	case validation.Resources == 0:
		return doubtfulCheck("root", "Name the right directory with -C, or start one with plangate init --example.",
			"%s declares no resource", e.Root())
	}
	return passedCheck("root", "%s is valid; resources: %d", e.Root(), validation.Resources)
}

func (e *Engine) checkProviders() []Finding {
	snapshot, err := e.root.Read()
	if err != nil {
		return nil // The check of the root has said so.
	}
	catalog, err := e.catalogs.Catalog()
	if err != nil {
		return []Finding{failedCheck("providers", err)}
	}
	var findings []Finding
	for _, required := range e.root.Language.Requirements(snapshot) {
		findings = append(findings, e.checkProvider(catalog, required.Source))
	}
	return findings
}

func (e *Engine) checkProvider(catalog *install.Catalog, name string) Finding {
	installed, ok := catalog.Get(name)
	if !ok {
		return failedCheck("providers", fault.New(fault.InvalidSpec, "Run plangate init.",
			"the root uses %s, which is not installed", name))
	}
	if _, err := installed.Schema(); err != nil {
		return failedCheck("providers", err)
	}
	if _, replayed := e.recordedVersion(name); replayed {
		return passedCheck("providers", "%s %s answers from a recording", name, installed.Version)
	}
	if _, err := installed.Binary(); err != nil {
		return failedCheck("providers", err)
	}
	return passedCheck("providers", "%s %s matches its pin", name, installed.Version)
}

func (e *Engine) checkState(ctx context.Context, caller Caller, store *state.Store) []Finding {
	snapshot, err := store.Snapshot(ctx)
	if err != nil {
		return []Finding{failedCheck("state", err)}
	}
	locks, err := e.Locks(ctx, caller)
	if err != nil {
		return []Finding{failedCheck("state", err)}
	}
	findings := []Finding{passedCheck("state", "%s is readable; records: %d", store.Location(), snapshot.Records.Len())}
	findings = append(findings, checkEncryption(ctx, store)...)
	findings = append(findings, checkRecoveryFiles(ctx, store)...)
	findings = append(findings, e.checkStateFile(ctx, store, snapshot)...)
	var uncertain, stale []addr.Addr
	for address, record := range snapshot.Records.Under("") {
		if record.Uncertain != nil {
			uncertain = append(uncertain, address)
		}
	}
	for _, lock := range locks {
		if lock.Stale {
			stale = append(stale, addr.Addr(lock.Addr))
		}
	}
	if len(uncertain) > 0 {
		findings = append(findings, doubtfulCheck("state", "Look at the real objects, then run plangate plan.",
			"an interrupted apply may have acted on %s", addr.Join(uncertain)))
	}
	if len(stale) > 0 {
		findings = append(findings, doubtfulCheck("state",
			"Make sure that it has ended, then run plangate state unlock --stale.",
			"an apply that no longer reports holds the locks of %s", addr.Join(stale)))
	}
	return findings
}

func (e *Engine) checkPolicies(ctx context.Context, stored *judge.Policy) Finding {
	policies, err := e.gate.Files.Load(stored)
	if err != nil {
		return failedCheck("policy", err)
	}
	if len(policies) == 0 {
		return passedCheck("policy", "there is none, so every plan of an agent needs one approval")
	}
	if _, err := e.gate.Judge.Permit(ctx, policies); err != nil {
		return failedCheck("policy", err)
	}
	names := make([]string, len(policies))
	var stray []string
	for i, policy := range policies {
		found, err := e.gate.Judge.StrayAttributes(ctx, policy)
		if err != nil {
			return failedCheck("policy", err)
		}
		names[i] = policy.Name
		stray = append(stray, found...)
	}
	if empty := judge.EmptyWarnings(policies); len(empty) > 0 {
		return doubtfulCheck("policy", "Write its rules, or stop using it.", "%s", strings.Join(empty, "; "))
	}
	if len(stray) > 0 {
		return doubtfulCheck("policy",
			"Correct the name, unless the rule is for a provider that this root does not use.",
			"%s", strings.Join(stray, "; "))
	}
	return passedCheck("policy", "valid: %s", strings.Join(names, ", "))
}

func checkApprovers(approvers plans.Approvers) Finding {
	if len(approvers) == 0 {
		return doubtfulCheck("approvers", "To require signed approvals, run plangate approvers add NAME PUBKEY_FILE.",
			"none is listed, so anyone who can write the state can approve, including an agent with a shell")
	}
	return passedCheck("approvers", "approvals must be signed; keys listed: %d", len(approvers))
}
