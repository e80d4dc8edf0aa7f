package state

import (
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Uncertain lists the records whose objects an interrupted apply may have acted on.
func (s *Snapshot) Uncertain() (uncertain []addr.Addr) {
	for a, record := range s.Records.Under("") {
		if record.Uncertain != nil {
			uncertain = append(uncertain, a)
		}
	}
	return uncertain
}
