// Package handover turns the objects of an OpenTofu state file into records, and records back into such a file.
// It reads providers' schemas and starts no provider.
package handover
