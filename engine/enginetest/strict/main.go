package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
}

func run() error {
	cmd := exec.Command("go", append([]string{"test", "-json"}, os.Args[1:]...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "PLANGATE_TEST_STRICT=1"), os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	err = report(os.Stdout, events)
	_ = events.Close() // So that go test is not left writing after an event that could not be read.
	return errors.Join(err, cmd.Wait())
}

// event is a line of go test -json.
type event struct{ Action, Package, Test, Output string }

// report prints each package's result, and the output of the tests that did not pass.
func report(w io.Writer, events io.Reader) error {
	held := map[string]map[string][]byte{} // by package, then test
	var skipped []string
	for decoder := json.NewDecoder(events); decoder.More(); {
		var e event
		if err := decoder.Decode(&e); err != nil {
			return err
		}
		if held[e.Package] == nil {
			held[e.Package] = map[string][]byte{}
		}
		tests := held[e.Package]
		switch {
		case e.Test == "" && e.Action == "fail":
			for _, unfinished := range tests { // A panic or a timeout ends no test.
				fmt.Fprintf(w, "%s", unfinished)
			}
		case e.Test == "":
			if e.Output != "PASS\n" && !strings.HasPrefix(e.Output, "?") {
				fmt.Fprint(w, e.Output)
			}
		case e.Action == "output":
			tests[e.Test] = append(tests[e.Test], e.Output...)
		case e.Action == "skip":
			skipped = append(skipped, e.Package+"."+e.Test)
			fallthrough
		case e.Action == "fail":
			fmt.Fprintf(w, "%s", tests[e.Test])
			fallthrough
		case e.Action == "pass":
			delete(tests, e.Test)
		}
	}
	if len(skipped) > 0 {
		return fmt.Errorf("skipped: %s", strings.Join(skipped, ", "))
	}
	return nil
}
