package expand

import (
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
)

// A local is evaluated with the nodes that read it. OpenTofu also refuses a mistake in one that nothing reads,
// so such a local gets a node of its own, unless it is a constant and has been evaluated already.

// noteUse notes that one cell has looked at another. The contents of a module look at all, and use none.
func (s *Session) noteUse(c, by *cell) {
	if by.id.role != ofContents && by.id.role != ofUnread {
		c.used = s.load
	}
}

// checkUnreadLocals must come when all other cells are up to date.
func (s *Session) checkUnreadLocals() {
	for _, c := range s.cells {
		isUnused := c.load == s.load && c.used != s.load
		if isUnused && c.id.role == ofBlock && strings.HasPrefix(c.id.key, "local.") && !c.value.IsConstant() {
			c.in.get(cellID{role: ofUnread, key: c.id.key})
		}
	}
}

func (in *instance) checkLocal(key string) {
	s := in.session
	header := in.declaration(key).Head()
	head := lang.Node{Addr: in.addressOf(header).Part("unread"), Kind: lang.Assertion}
	s.yield(s.newNode(head, header.Range, unreadValue{computedValue{in.valueOf(ofBlock, key)}}))
}

// unreadValue is the content of a node that only finds the mistakes of a value.
type unreadValue struct{ computedValue }

func (u unreadValue) evaluate(n *node, valueOf valuer) Result {
	if _, mistakes := valueOf(u.value); mistakes.HasErrors() {
		return Result{Diagnostics: fromHCL(mistakes, n.Address().Owner(), n.at)}
	}
	return Result{Value: noAttributes}
}
