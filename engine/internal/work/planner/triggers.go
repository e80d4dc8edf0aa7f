package planner

import (
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
)

// noteOverwritten remembers an update or a replacement, and queues the resources that it may trigger.
// A creation or a deletion triggers nothing.
func (w *pass) noteOverwritten(c *plan.Change) {
	if w.graph.Dialect != lang.OpenTofu {
		return
	}
	c = new(*c) // It may yet become the creation of an object beside the old one.
	w.overwritten[c.Addr] = c
	for outer := range c.Addr.Ancestors() {
		if w.overwritten[outer] == nil {
			w.overwritten[outer] = c
		}
	}
	w.graph.Downstream(c.Addr, w.alerted, func(node *lang.Node) {
		if len(node.Lifecycle.ReplaceTriggeredBy) > 0 {
			w.push(node.Addr, true)
		}
	})
}

// triggeredBy returns the change that makes replace_triggered_by replace the node, or "".
func (w *pass) triggeredBy(node *lang.Node) addr.Addr {
	for _, trigger := range node.Lifecycle.ReplaceTriggeredBy {
		c := w.overwritten[trigger.Addr]
		if c == nil {
			continue
		}
		if trigger.Path == "" || objchange.DiffersAt(values.Plain(c.Before), values.Plain(c.After), trigger.Path) {
			return c.Addr
		}
	}
	return ""
}

func triggerReason(by addr.Addr) report.Reason {
	return report.Reason{Kind: report.Triggered, Nodes: []string{string(by)}}
}
