// Package gate decides what a caller may do. Every rule that keeps an agent in bounds is here or in a package beneath.
//
// [Gate.Admit] is the only source of a [Ticket], and only a ticket can be applied. Admission judges the
// plan again, compares its source with the root, and reads the objects that it would overwrite. One
// transaction then checks that the stored policy is still the one that judged, then approvals, locks,
// reservations and revisions, and takes the locks.
//
// Package judge asks the policies. Package limits bounds planning itself, which runs providers' code
// before anyone has seen the plan. Package plans holds a stored plan's status and approvals.
package gate
