// Package gate admits a plan or refuses it. Every door's apply passes through it.
//
// A [Judge] gives the policies' verdict, outside any transaction. An [Admission] then checks,
// in the transaction that takes the locks, that the stored policy is still the one that
// judged, and then approvals, locks and reservations, and staleness, in that order.
// [Limits] gates planning itself, which runs providers' code.
package gate
