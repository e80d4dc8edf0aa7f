package lang

import "testing"

func TestAGraphIsOpenUntilDeclaredClosed(t *testing.T) {
	nothing := func() string { return "" }
	closed := &Graph{FindOutsideInput: nothing}
	if reason := closed.OutsideInput(); reason != "" {
		t.Errorf("a graph declared closed is open: %s", reason)
	}
	for name, graph := range map[string]*Graph{
		"zero":         {},
		"edited":       closed.Edit(nil, nil),
		"with a shape": {FindOutsideInput: nothing, Shapes: []Shape{{}}},
		"with a tag":   {FindOutsideInput: func() string { return "a tag" }},
	} {
		if graph.OutsideInput() == "" {
			t.Errorf("the graph %q is closed", name)
		}
	}
}
