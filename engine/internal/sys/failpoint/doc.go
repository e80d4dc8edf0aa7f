// Package failpoint names the moments at which tests kill the process.
//
// In a binary built with -tags failpoints, PLANGATE_FAILPOINT=name[:N] kills
// the process the Nth time (by default the first) that it passes Hit(name).
// Other builds hold none of this.
package failpoint
