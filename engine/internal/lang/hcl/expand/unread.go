package expand

import (
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
)

// A local is evaluated with the nodes that read it. OpenTofu also refuses a mistake in one that nothing reads,
// so such a local gets a node of its own, unless it is a constant and has been evaluated already.

func (c *cell) isComputedLocal() bool {
	return c.id.role == ofBlock && strings.HasPrefix(c.id.key, "local.") && !c.value.IsConstant()
}

// isUsed reports whether a cell has a use for another's result. The contents of a module look at all, and use none.
func (c *cell) isUsed() bool {
	for reader := range c.readers.all() {
		if reader.id.role != ofContents && reader.id.role != ofUnread {
			return true
		}
	}
	return false
}

// checkUnreadLocals must come when all other cells are up to date, and those that are not wanted have gone.
func (s *Session) checkUnreadLocals() {
	for _, c := range s.notedCells() {
		if c.isComputedLocal() && !c.isUsed() {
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
