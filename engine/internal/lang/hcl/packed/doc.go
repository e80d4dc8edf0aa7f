// Package packed turns values into bytes and back, with their types, marks and what is known of their unknown parts.
//
// Equal values give equal bytes, so the bytes serve for digests as well as for the messages of the worker.
// They are never stored: the format may change with any build.
package packed
