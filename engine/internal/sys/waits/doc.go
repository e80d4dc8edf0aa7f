// Package waits reports the waits that ran into their bounds, as one log line and one count each.
//
// Whoever waits on a provider, a worker, the database or a client sets the bound and words the error.
// When the bound is reached, it tells the engine's [Reporter]:
//
//	reporter.TimedOut(waits.Provider, timeout, "provider", source, "call", "ReadResource")
//
// A daemon serves the counts as plangate_wait_timeouts_total{on="provider"}.
package waits
