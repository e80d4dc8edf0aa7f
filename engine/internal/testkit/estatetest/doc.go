// Package estatetest generates estates on the real random, null, time and local providers and the test provider, and
// sequences of edits to them. It writes each estate in CUE and in HCL, or as a [Tree]: a CUE module
// whose files, packages and tags change too.
package estatetest
