package doctor

import (
	"fmt"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Health is the outcome of one check.
type Health string

// The outcomes of a check. Only Failed keeps the root from being used.
const (
	OK      Health = "ok"
	Warning Health = "warning"
	Failed  Health = "failed"
)

// Finding is what was found about one subject: root, providers, state, policy or approvers.
type Finding struct {
	Subject string `json:"subject"`
	Health  Health `json:"health"`
	Message string `json:"message"`
	// Next says how to mend it.
	Next string `json:"next,omitempty"`
}

func passed(subject, format string, args ...any) Finding {
	return Finding{Subject: subject, Health: OK, Message: fmt.Sprintf(format, args...)}
}

func doubtful(subject, next, format string, args ...any) Finding {
	return Finding{Subject: subject, Health: Warning, Message: fmt.Sprintf(format, args...), Next: next}
}

func failed(subject string, err error) Finding {
	failure := fault.From(err, fault.StateError)
	return Finding{Subject: subject, Health: Failed, Message: failure.Message, Next: failure.Next}
}
