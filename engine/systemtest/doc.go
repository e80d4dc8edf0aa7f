// Package systemtest holds only tests: those in which several processes share a state,
// and in which processes, disks and databases fail. They drive the built binary, and judge
// it by the test provider's own ledger.
package systemtest
