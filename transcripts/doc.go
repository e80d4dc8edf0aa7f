// Package transcripts defines the hash chain that records every call and
// decision on an estate, and checks it. It stores nothing.
//
// The chain shows that an entry was altered, removed or reordered. Someone who
// can write the state can also rebuild the chain; only a Head kept elsewhere shows that.
package transcripts
