// Package reservations holds the rules by which actors share an estate: which
// reservations stand in each other's way, when they end, and which applies may
// run side by side. It stores nothing and reads no clock.
//
// Addresses are CUE paths in canonical spelling, such as svc."a-b" or pool[0].
// A reservation covers its address and everything beneath it; a lock covers one node.
package reservations
