package provider

import (
	"strings"
	"testing"
)

func TestLastWordsShowTheCauseAndNoLog(t *testing.T) {
	log := strings.Repeat(`{"@level":"trace","password":"secret"}`+"\n2026/01/01 [DEBUG] secret\n", 5000)
	stacks := strings.Repeat("goroutine 7\n", 50000)
	for name, test := range map[string]struct{ written, want string }{
		"only a log":   {log, ""},
		"a last line":  {log + "no licence\n" + log[:39], ":\nno licence"},
		"a long line":  {strings.Repeat("secret", 1000) + "\nbye", ":\nbye"},
		"a long panic": {log + "panic: oh\n\n" + stacks, ":\npanic: oh" + strings.Repeat("\ngoroutine 7", shownLines-1)},
	} {
		var o output
		for rest := test.written; rest != ""; rest = rest[min(1000, len(rest)):] {
			_, _ = o.Write([]byte(rest[:min(1000, len(rest))]))
		}
		if got := o.crashText(); got != test.want || len(o.text) > 2*keptBytes {
			t.Errorf("%s: kept %d bytes and showed %q, want %q", name, len(o.text), got, test.want)
		}
	}
}
