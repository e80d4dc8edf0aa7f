package door

import (
	"cmp"
	"fmt"
	"os"
	"strings"
)

// AgentName names a stdio connection that was given no actor. The name differs from the
// OS user's, so that one developer can approve their own agent's plans.
func (f *Front) AgentName(client string) string {
	const most = 40
	words := strings.FieldsFunc(strings.ToLower(client), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '.' && r != '_'
	})
	name := cmp.Or(strings.Join(words, "-"), "client")
	return fmt.Sprintf("agent:%s-%d", name[:min(len(name), most)], f.AgentPID())
}

// AgentPID returns the process that such a name comes from, and ends with.
func (f *Front) AgentPID() int { return cmp.Or(f.PID, os.Getpid()) }
