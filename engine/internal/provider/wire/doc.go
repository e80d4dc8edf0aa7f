// Package wire holds the messages of the Terraform provider protocol that plangate sends and receives.
//
// They are generated from terraform-plugin-go's definition of version 6, whose own Go types are
// internal to it. They live under another protobuf package name, because the built-in provider links
// the original into the same binary. Version 5 encodes the same messages alike, but for one field
// of a schema's attributes.
package wire

//go:generate go run ./generate
