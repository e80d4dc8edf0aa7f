package gate

import "github.com/plangate/plangate/engine/internal/model/fault"

// readingActs is all that a read-only caller may do. An act that is added to the engine is refused until it is listed.
// plan, why and drift are absent: they run providers with the server's credentials, and store what they find.
var readingActs = map[string]bool{
	"list-plans": true, "show-plan": true, "watch-plans": true, "review": true,
	"state": true, "output": true, "locks": true, "log": true,
	"source": true, "schema": true, "validate": true,
}

// CheckAct refuses to a read-only caller every act but reading.
func (c Caller) CheckAct(act string) error {
	if !c.ReadOnly || readingActs[act] {
		return nil
	}
	return fault.New(fault.Forbidden, "Keep to the read-only tools, or ask an operator for a full token.",
		"the token of %s is read-only, and cannot be used for %s", c.Actor, act)
}
