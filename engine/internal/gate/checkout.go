package gate

import (
	"os"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

// Checkout tells this copy of the source from others that share its state, by the machine and the root's path.
// A proposal is written to one checkout only, and its records remember which.
func (g *Gate) Checkout() string {
	host, _ := os.Hostname() // Without it, the path alone tells checkouts apart.
	return snapshot.Hash([]byte(host + "\x00" + realpath.Of(g.Root.Dir())))[:16]
}
