// Package doctor checks everything that a plan and its approval need. It starts no provider.
package doctor

import (
	"context"
	"strings"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
)

// Doctor examines one root.
type Doctor struct {
	Root   *lang.Root
	States *state.Opener
	Gate   *gate.Gate
	// Validate evaluates the root as a plan would, and counts its resources.
	Validate func(context.Context) (resources int, err error)
	// Recorded reports whether a recording answers for a provider.
	Recorded func(name string) (version string, ok bool)
}

// Examine returns the findings on the root, its providers, the state, the policies and the approvers.
func (d Doctor) Examine(ctx context.Context) []Finding {
	findings := []Finding{d.checkRoot(ctx)}
	findings = append(findings, d.checkProviders()...)
	store, err := d.States.Open(ctx)
	if err != nil {
		findings = append(findings, failed("state", gate.BlameMissingImport(d.Root, err)))
		if !fault.Is(err, fault.StateMissing) && len(d.Gate.Files.Names) == 0 {
			return findings // The state may hold a policy, so nothing can be said of that.
		}
		return append(findings, d.checkPolicies(ctx, nil))
	}
	findings = append(findings, d.checkState(ctx, store)...)
	var stored *judge.Policy
	var approvers plans.Approvers
	err = store.View(ctx, func(tx *state.Tx) (err error) {
		stored, err = judge.Stored(tx)
		if err != nil {
			return err
		}
		approvers, err = plans.LoadApprovers(tx)
		return err
	})
	if err != nil {
		return append(findings, failed("state", err))
	}
	return append(findings, d.checkPolicies(ctx, stored), checkApprovers(approvers))
}

func (d Doctor) checkRoot(ctx context.Context) Finding {
	resources, err := d.Validate(ctx)
	switch {
	case err != nil:
		return failed("root", err)
	case resources == 0:
		return doubtful("root", "Name the right directory with -C, or start one with plangate init --example.",
			"%s declares no resource", d.Root.Dir())
	}
	return passed("root", "%s is valid; resources: %d", d.Root.Dir(), resources)
}

func (d Doctor) checkProviders() []Finding {
	src, err := d.Root.Read()
	if err != nil {
		return nil // The check of the root has said so.
	}
	catalog, err := d.Gate.Catalogs.Catalog()
	if err != nil {
		return []Finding{failed("providers", err)}
	}
	var findings []Finding
	for _, required := range d.Root.Language.Requirements(src) {
		findings = append(findings, d.checkProvider(catalog, required.Source))
	}
	return findings
}

func (d Doctor) checkProvider(catalog *install.Catalog, name string) Finding {
	installed, ok := catalog.Get(name)
	if !ok {
		return failed("providers", fault.New(fault.InvalidSpec, "Run plangate init.",
			"the root uses %s, which is not installed", name))
	}
	if _, err := installed.Schema(); err != nil {
		return failed("providers", err)
	}
	if _, replayed := d.Recorded(name); replayed {
		return passed("providers", "%s %s answers from a recording", name, installed.Version)
	}
	if _, err := installed.Binary(); err != nil {
		return failed("providers", err)
	}
	return passed("providers", "%s %s matches its pin", name, installed.Version)
}

func (d Doctor) checkPolicies(ctx context.Context, stored *judge.Policy) Finding {
	policies, err := d.Gate.Files.Load(stored)
	if err != nil {
		return failed("policy", err)
	}
	if len(policies) == 0 {
		return passed("policy", "there is none, so every plan of an agent needs one approval")
	}
	if _, err := d.Gate.Judge.Permit(ctx, policies); err != nil {
		return failed("policy", err)
	}
	names := make([]string, len(policies))
	var stray []string
	for i, policy := range policies {
		found, err := d.Gate.Judge.StrayAttributes(ctx, policy)
		if err != nil {
			return failed("policy", err)
		}
		names[i] = policy.Name
		stray = append(stray, found...)
	}
	if empty := judge.EmptyWarnings(policies); len(empty) > 0 {
		return doubtful("policy", "Write its rules, or stop using it.", "%s", strings.Join(empty, "; "))
	}
	if len(stray) > 0 {
		return doubtful("policy",
			"Correct the name, unless the rule is for a provider that this root does not use.",
			"%s", strings.Join(stray, "; "))
	}
	return passed("policy", "valid: %s", strings.Join(names, ", "))
}

func checkApprovers(approvers plans.Approvers) Finding {
	if len(approvers) == 0 {
		return doubtful("approvers", "To require signed approvals, run plangate approvers add NAME PUBKEY_FILE.",
			"none is listed, so anyone who can write the state can approve, including an agent with a shell")
	}
	return passed("approvers", "approvals must be signed; keys listed: %d", len(approvers))
}
