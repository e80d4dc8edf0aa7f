package hcl

import (
	"testing"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

func TestASketchKnowsAFunctionByEitherName(t *testing.T) {
	for _, prefix := range []string{"", "core::"} {
		text := `locals { a = [` + prefix + `sensitive("x"), ` + prefix + `file("b.txt")] }`
		sketch := Language{}.Sketch(snapshot.File{Path: "main.tf", Data: []byte(text)})
		if len(sketch.Secrets) != 1 || len(sketch.Mentions) != 1 || sketch.Mentions[0].File != "b.txt" {
			t.Errorf("%s: got the secrets %v and the mentions %v", text, sketch.Secrets, sketch.Mentions)
		}
	}
}
