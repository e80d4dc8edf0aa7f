package lang

import "testing"

func TestAGraphIsOpenUntilDeclaredClosed(t *testing.T) {
	closed := &Graph{FindOutsideInput: func(_, _ *Graph) string { return "" }}
	if reason := closed.OutsideInput(closed); reason != "" {
		t.Errorf("a graph declared closed is open: %s", reason)
	}
	for name, graph := range map[string]*Graph{
		"zero":       {},
		"edited":     closed.Edit(nil, nil),
		"with a tag": {FindOutsideInput: func(_, _ *Graph) string { return "a tag" }},
	} {
		if graph.OutsideInput(closed) == "" {
			t.Errorf("the graph %q is closed", name)
		}
	}
}
