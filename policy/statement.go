package policy

import (
	"fmt"
	"slices"
	"time"
)

// Namespace is the SSH signature namespace of approvals and rejections, as given to "ssh-keygen -Y verify -n".
const Namespace = "plangate"

// Statement is what an approver signs.
type Statement struct {
	// Estate identifies the state, and Plan is the plan's digest.
	Estate, Plan string
	// Policies holds the digests of the policies that judged the plan, in any order.
	Policies []string
	// Expires is kept to the second.
	Expires time.Time
	// Rejection is the reason for refusing the plan. It is empty in an approval.
	Rejection string
}

// Message returns the exact bytes that are signed.
func (s Statement) Message() []byte {
	kind := "approval"
	if s.Rejection != "" {
		kind = "rejection"
	}
	message := fmt.Appendf(nil, "plangate %s v1\nestate %q\nplan %q\n", kind, s.Estate, s.Plan)
	for _, digest := range slices.Compact(slices.Sorted(slices.Values(s.Policies))) {
		message = fmt.Appendf(message, "policy %q\n", digest)
	}
	message = fmt.Appendf(message, "expires %s\n", s.Expires.UTC().Format(time.RFC3339))
	if s.Rejection != "" {
		message = fmt.Appendf(message, "reason %q\n", s.Rejection)
	}
	return message
}
