// Each actor named here changes only its own subtree. Other actors are not confined.
// Name actors that cannot choose another name: those of tokens, or of a server's --actor.

import "strings"

_subtree: {
	"web-agent": "web"
	"db-agent":  "db"
}

actor:   _
changes: _
for name, root in _subtree if name == actor for c in changes {
	// A move also takes the object from its old address.
	for a in [c.addr, c.from] if a != "" {
		if a != root && !strings.HasPrefix(a, root+".") && !strings.HasPrefix(a, root+"[") {
			error("\(actor) may change only \(root), and not \(a)")
		}
	}
}
