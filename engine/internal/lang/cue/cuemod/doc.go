// Package cuemod handles the versioned modules that a CUE module depends on: which version of each is used,
// which of them an import names, and their download from a registry.
//
// Only [Download] uses the network, and only init calls it.
package cuemod
