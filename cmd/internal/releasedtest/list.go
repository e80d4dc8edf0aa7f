package releasedtest

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
)

var release = flag.Bool("release", false, "take what was added into the lists of released names")

// Facts holds what is true of each name, such as "plangate plan --out" and "takes a value".
type Facts map[string][]string

// Add records a fact about a name.
func (f Facts) Add(name, fact string) { f[name] = append(f[name], fact) }

// Check fails the test for each fact in the list at path that describe no longer gives.
// Describe may ask which names are released, so as to leave out the others.
func Check(t *testing.T, path string, describe func(released func(name string) bool) Facts) {
	t.Helper()
	promised := read(t, path)
	current := describe(func(name string) bool { return promised[name] != nil })
	for _, broken := range missing(promised, current) {
		t.Error(broken)
	}
	if *release && !t.Failed() {
		write(t, path, describe(func(string) bool { return true }))
	}
}

// missing words each promised fact that is not among the current ones.
func missing(promised, current Facts) []string {
	var broken []string
	for name, facts := range promised {
		for _, fact := range facts {
			switch {
			case current[name] == nil:
				broken = append(broken, name+" was released, and is gone")
			case !slices.Contains(current[name], fact):
				now := strings.Join(current[name], "; ")
				broken = append(broken, name+" was released as: "+fact+"\n\tand is now: "+now)
			}
		}
	}
	slices.Sort(broken)
	return slices.Compact(broken)
}

func read(t *testing.T, path string) Facts {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	facts := Facts{}
	for line := range strings.Lines(string(text)) {
		name, fact, _ := strings.Cut(strings.TrimSpace(line), ": ")
		facts.Add(name, fact)
	}
	if len(facts) == 0 && !*release {
		t.Fatalf("%s lists nothing", path)
	}
	return facts
}

func write(t *testing.T, path string, facts Facts) {
	t.Helper()
	var lines []string
	for name := range facts {
		for _, fact := range facts[name] {
			lines = append(lines, name+": "+fact+"\n")
		}
	}
	slices.Sort(lines)
	if err := os.WriteFile(path, []byte(strings.Join(slices.Compact(lines), "")), 0o644); err != nil {
		t.Fatal(err)
	}
}
