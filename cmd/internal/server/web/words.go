package web

import (
	"fmt"
	"html/template"
	"strings"
	"time"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/review"
)

// templateFunctions return plain strings and data, never markup, so the templates escape all of it.
// Every text of an agent or a provider also goes through text or lines, which spell out invisible characters.
var templateFunctions = template.FuncMap{
	"text":        oneLine,
	"lines":       render.EscapeLines,
	"count":       render.Count,
	"status":      statusWords,
	"ago":         ago,
	"stamp":       render.Time,
	"indent":      func(depth int) string { return strings.Repeat("  ", max(depth-1, 0)) },
	"tone":        tone,
	"join":        func(texts []string) string { return oneLine(strings.Join(texts, ", ")) },
	"names":       review.Names,
	"addrs":       addrsOf,
	"differences": review.Differences,
}

// oneLine keeps tabs, which source has, but no line break, with which a value could pass for another row.
func oneLine(text string) string { return render.EscapeLines(strings.ReplaceAll(text, "\n", `\n`)) }

func statusWords(status engine.Status) string {
	switch status {
	case engine.StatusNeedsApproval:
		return "Needs approval"
	case engine.StatusPartial:
		return "Partly applied"
	case engine.StatusRunning:
		return "Applying"
	case "":
		return ""
	default:
		return strings.ToUpper(string(status[:1])) + string(status[1:])
	}
}

func ago(t time.Time) string {
	const day = 24 * time.Hour
	switch age := time.Since(t); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < 2*day:
		return render.Count(int(age/time.Hour), "hour") + " ago"
	default:
		return render.Count(int(age/day), "day") + " ago"
	}
}

// tone names the colour of a row.
func tone(glyph review.Glyph) string {
	return map[review.Glyph]string{review.Added: "added", review.Removed: "removed", review.Changed: "changed"}[glyph]
}

func addrsOf(changes []*review.Change) []string {
	addrs := make([]string, len(changes))
	for i, change := range changes {
		addrs[i] = change.Addr
	}
	return addrs
}
