package render

import (
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestMarkdownHasOneBulletAnItemAndGlyphsInTheFirstColumn(t *testing.T) {
	was := engine.Attributes{"port": []byte("80")}
	is := engine.Attributes{"port": []byte("443")}
	got := Style{}.Markdown(&engine.Document{
		Warnings: []string{"slow"},
		Changes: []engine.Change{
			{Addr: "old", Type: "t", Mode: engine.ModeManaged, Action: engine.ActionDelete, Before: was},
			{Addr: "web", Type: "t", Mode: engine.ModeManaged, Action: engine.ActionReplace, Before: was, After: is},
			{Addr: "new", Type: "t", Mode: engine.ModeManaged, Action: engine.ActionCreate, After: is},
		},
	}, false)
	for _, line := range []string{
		"- `old (t), deleted`",
		"- `-/+ web (t), replaced`",
		"- `slow`",
		"-   old: {",
		"-/+ web: {",
		"+   new: {",
	} {
		if !strings.Contains(got, "\n"+line+"\n") {
			t.Errorf("no line %q in:\n%s", line, got)
		}
	}
}
