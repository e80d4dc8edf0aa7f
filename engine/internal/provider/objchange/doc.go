// Package objchange is the client's side of the provider contract: what to propose to a provider,
// and which of its answers to accept.
//
// Every function is pure. Values have their block's implied type and carry no marks,
// except where a function says otherwise.
package objchange
