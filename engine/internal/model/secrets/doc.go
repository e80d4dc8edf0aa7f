// Package secrets is the one projection through which values and messages leave the engine.
//
// A value is secret where it carries a mark. Providers also echo secrets, in an id or an
// error, plainly, encoded or digested; a [Set] finds those.
package secrets
