// Package tfstate reads and writes the state files of OpenTofu and Terraform, in format 4.
//
// A state file holds secrets, so no error of this package quotes a value.
package tfstate
