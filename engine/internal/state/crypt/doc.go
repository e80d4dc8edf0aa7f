// Package crypt reads the age and SSH keys that a state is encrypted for, and encrypts files for them.
//
// The public keys are Recipients. A process holds the private ones in an Identity.
// No error quotes the text of a key that could not be read, since it may be a private one.
package crypt
