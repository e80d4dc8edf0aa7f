package install

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/go-version"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// follow installs the release that OpenTofu's lock file pins. That file always has the last word, even under
// Upgrade: with a newer provider's records in it, the state could not go back to OpenTofu.
func (in *Installer) follow(ctx context.Context, a address, request Request, old Pin) (Pin, string, error) {
	foreign := request.Pinned
	allowed, err := parseConstraints(request)
	if err != nil {
		return Pin{}, "", err
	}
	move := fmt.Sprintf("run tofu init -upgrade, or remove its entry from %s", foreign.File)
	if pinned, err := version.NewVersion(foreign.Version); err != nil || !allowed.AllowsPin(pinned) {
		return Pin{}, "", fault.New(fault.InvalidSpec, "To move the pin, "+move+".",
			"%s pins provider %s at %q, which the constraint %q does not allow",
			foreign.File, a, foreign.Version, allowed)
	}
	if in.Upgrade {
		in.Warn(fmt.Sprintf("provider %s stays at %s, which %s pins; to move it, %s",
			a, foreign.Version, foreign.File, move))
	}
	if old.Version != foreign.Version {
		old = Pin{Version: foreign.Version}
	}
	switch {
	case len(foreign.Hashes) == 0 || slices.ContainsFunc(foreign.Hashes, old.has):
	case in.hashesApply(a, foreign):
		old = Pin{Version: foreign.Version}.with(foreign.Hashes...)
	case len(old.Hashes) == 0:
		in.Warn(fmt.Sprintf("the hashes of provider %s in %s are of the builds on %s, so only its version was kept",
			a, foreign.File, foreign.Host))
	}
	return in.installPinned(ctx, a, request, old)
}

// hashesApply is false for Terraform's hashes of a package that comes from OpenTofu's registry, which builds its own.
func (in *Installer) hashesApply(a address, foreign *lang.ForeignPin) bool {
	return in.Mirror != "" || foreign.Host == a.host
}

func foreignMismatch(a address, foreign *lang.ForeignPin) error {
	return fault.New(fault.ProviderError,
		"Find out why it differs. If you trust it, as on a platform that the lock file has not seen, "+
			"add its hash with tofu providers lock, or remove the provider's entry.",
		"the package of provider %s %s matches none of the hashes that %s pins", a, foreign.Version, foreign.File)
}
