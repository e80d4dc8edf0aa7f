// Package plaintext reads text as editors and shells save it, on any system.
//
// It lies under policy because that is the lowest layer that needs it. It imports nothing of plangate.
package plaintext
