package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

// result prints data under --json, and else its text.
func (a *app) result(data any, text string) error {
	if a.json {
		return a.printJSON(data)
	}
	return a.print(text)
}

// done prints data under --json, and else a line that says what was done.
func (a *app) done(data any, format string, args ...any) error {
	return a.result(data, render.Escape(fmt.Sprintf(format, args...))+"\n")
}

// print writes to standard output. A reader that has seen enough, such as head, is no error.
func (a *app) print(text string) error {
	if _, err := io.WriteString(a.stdout, text); err != nil && !brokenPipe(err) {
		return engine.NewError(engine.InvalidArgument, "Send the output somewhere that can take it.",
			"writing the output: "+err.Error())
	}
	return nil
}

// orEmpty makes a list that has no elements [] in JSON, and not null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// printJSON prints a result indented, one member a line.
func (a *app) printJSON(value any) error { return a.encode(value, "  ") }

// printJSONLine prints one element of a stream.
func (a *app) printJSONLine(value any) error { return a.encode(value, "") }

func (a *app) encode(value any, indent string) error {
	text, err := jsonText(value, indent)
	if err != nil {
		return err
	}
	return a.print(text)
}

func jsonText(value any, indent string) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	return render.EscapeJSON(text.String()), nil
}
