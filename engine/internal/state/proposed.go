package state

import "github.com/plangate/plangate/engine/internal/model/addr"

// Proposed returns what PutProposed stored last.
func (tx *Tx) Proposed() ([]addr.Addr, error) {
	addrs, _, err := load[[]addr.Addr](tx, proposedKey)
	return addrs, err
}

// PutProposed stores the addresses that proposals have declared, and that may have no record yet.
func (tx *Tx) PutProposed(addrs []addr.Addr) error { return tx.put(proposedKey, addrs) }
