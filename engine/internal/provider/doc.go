// Package provider starts Terraform providers and calls them over protocol 5 or 6.
//
// A Pool keeps configured processes warm and lends them out. The methods of a Lease are the calls
// of the protocol, on unmarked cty values of the schema's implied type. They check that an answer
// can be decoded; whether it keeps the provider's promises is for package objchange to say.
//
// A provider's messages are passed on unedited and may echo a secret, so the caller masks them.
// For the same reason its log is kept only on request, except for the last words of one that crashes.
package provider
