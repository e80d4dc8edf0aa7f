package rpc

import (
	"encoding/json"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
)

// progress is the parameters of a $/progress notification.
type progress struct {
	Token json.RawMessage `json:"token"`
	Value progressValue   `json:"value"`
}

type progressValue struct {
	engine.Event
	Done  int `json:"done,omitempty"`
	Total int `json:"total,omitempty"`
}

func (v progressValue) event() engine.Event {
	v.Event.Done = v.Done
	v.Event.Total = v.Total
	return v.Event
}

// metaMember is the member of params that asks for progress. It is no argument of the method.
const metaMember = "_meta"

type meta struct {
	ProgressToken json.RawMessage `json:"progressToken"`
}

// splitMeta takes the progress token out of params.
func splitMeta(params json.RawMessage) (arguments, token json.RawMessage) {
	var members map[string]json.RawMessage
	var m meta
	if json.Unmarshal(params, &members) != nil || json.Unmarshal(members[metaMember], &m) != nil {
		return params, nil
	}
	delete(members, metaMember)
	arguments, _ = json.Marshal(members) // They were parsed a moment ago.
	if !door.ValidID(m.ProgressToken) {
		return arguments, nil
	}
	return arguments, m.ProgressToken
}

// withMeta undoes splitMeta. Arguments that are no object are left for the daemon to refuse.
func withMeta(arguments, token json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(arguments, &members) != nil || members == nil {
		return arguments
	}
	members[metaMember], _ = json.Marshal(meta{token}) // A token is a number that the client chose.
	params, _ := json.Marshal(members)
	return params
}
