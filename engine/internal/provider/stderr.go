package provider

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	keptBytes    = 64 << 10
	shownLines   = 16
	longestShown = 2000
)

var (
	crashStart = regexp.MustCompile(`(?m)^(panic|fatal error): `)
	logLine    = regexp.MustCompile(`^\{|\[(TRACE|DEBUG|INFO|WARN|ERROR)\]`)
)

// output keeps the end of what a provider writes to standard error, or the start of its panic.
type output struct {
	mu   sync.Mutex
	text []byte // guarded by mu; starts at the start of a line
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text = append(o.text, p...)
	if len(o.text) > 2*keptBytes {
		o.trim()
	}
	return len(p), nil
}

func (o *output) trim() {
	if start := o.panicStart(); start >= 0 {
		o.text = slices.Clone(o.text[start:min(start+keptBytes, len(o.text))])
		return
	}
	_, rest, _ := bytes.Cut(o.text[len(o.text)-keptBytes:], []byte("\n"))
	o.text = slices.Clone(rest)
}

func (o *output) panicStart() int {
	if !bytes.Contains(o.text, []byte("panic: ")) && !bytes.Contains(o.text, []byte("fatal error: ")) {
		return -1
	}
	if at := crashStart.FindIndex(o.text); at != nil {
		return at[0]
	}
	return -1
}

// crashText returns lines to append to a message. It leaves out log lines, which may hold requests.
// A line is never cut, since the part of a secret that remained would not be masked.
func (o *output) crashText() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	start := o.panicStart()
	lines := slices.DeleteFunc(strings.Split(string(o.text[max(start, 0):]), "\n"), func(line string) bool {
		return strings.TrimSpace(line) == "" || len(line) > longestShown || logLine.MatchString(line)
	})
	switch {
	case len(lines) == 0:
		return ""
	case start >= 0:
		lines = lines[:min(shownLines, len(lines))]
	default:
		lines = lines[max(len(lines)-shownLines, 0):]
	}
	return ":\n" + strings.ToValidUTF8(strings.Join(lines, "\n"), "?")
}
