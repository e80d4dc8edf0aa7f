// Command generate writes wire.pb.go from the protocol definition in the terraform-plugin-go module.
package main
