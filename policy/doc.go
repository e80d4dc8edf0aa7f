// Package policy judges plan documents by rules written in CUE, and signs and verifies approvals.
//
// A policy is unified with the document that "plangate plan --json" prints. A conflict or a call
// of error denies the plan. The fields require_approval, auto_approve, min_approvals and permit
// carry the policy's other answers.
//
// Policies fail closed. One that names a field the document cannot have, or fails to evaluate,
// is an *InvalidError. An unknown or secret value never satisfies a constraint, and a condition
// that reads one makes the plan need approval.
//
// A policy can read nothing but the document. Its evaluation cannot be cancelled, however,
// so a program that takes policies from others should judge in a process that it can kill.
// The package stores nothing.
package policy
