package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestFormatRewritesOnlyUntidyFiles(t *testing.T) {
	c := newCheckout(t, "package estate\r\n\r\na:   1\r\n")
	c.write("tidy.cue", "package estate\r\n\r\nb: 1\r\n")
	c.write("torn.cue", "package estate\n\nc: {]\n")
	e := c.open()
	_, err := e.Format(t.Context(), operator, false)
	expectError(t, err, engine.InvalidSpec, "torn.cue:3:5")
	c.must(os.Remove(filepath.Join(c.dir, "torn.cue")))

	for _, run := range []struct {
		check         bool
		changed, text string
	}{{true, "main.cue", "a:   1\r\n"}, {false, "main.cue", "a: 1\r\n"}, {false, "", "a: 1\r\n"}} {
		changed, err := e.Format(t.Context(), operator, run.check)
		if err != nil || strings.Join(changed, " ") != run.changed || !strings.HasSuffix(c.read("main.cue"), run.text) {
			t.Errorf("%+v: changed %q into %q: %v", run, changed, c.read("main.cue"), err)
		}
	}
}
