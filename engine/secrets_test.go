package engine_test

import (
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestShortSecretThatComesBackThroughAFileIsMasked(t *testing.T) {
	t.Parallel()
	const written = `pin: $random.#Resource.random_password & {length: 6, special: false}
out: $local.#Resource.local_file & {filename: "pin.txt", content: pin.result}
`
	e := newEstate(t, []string{"random", "local"}, written)
	e.converge("create pin", "create out")
	e.write("plain.txt", "plain")
	e.source(written + `for name in ["pin", "plain"] {
	read: (name): $local.#Data.local_file & {filename: "\(name).txt"}
	copy: (name): $local.#Resource.local_file & {filename: "\(name).copy", content: read[name].content}
}`)
	doc := e.expect("create copy.pin", "create copy.plain")
	if pin, plain := string(doc.Changes[0].After["content"]), string(doc.Changes[1].After["content"]); pin != `{"$sensitive":true}` || plain != `"plain"` {
		t.Errorf("the plan shows the contents %s and %s", pin, plain)
	}
	e.apply(doc)
	records, err := e.Records(t.Context(), agent, engine.RecordsRequest{})
	e.must(err)
	for _, attribute := range []string{"content", "content_sha1", "content_base64sha256"} {
		e.expectUnshown(e.attribute("out", attribute), doc, records)
	}

	proposal := "@extern(embed)\npackage estate\n_pin: _ @embed(file=pin.txt)\n"
	_, err = e.Plan(t.Context(), agent, engine.PlanRequest{Inputs: engine.Inputs{Files: map[string]*string{"new.cue": &proposal}}})
	expectError(t, err, engine.Forbidden, "pin.txt, which holds a secret")
}
