package lang

import "testing"

func TestTheInstallCommandIsSafeToPaste(t *testing.T) {
	got := InstallCommand("example.com/acme/dns-2", "a/b; touch x", "--upgrade", "a/$(b)")
	const blank = " --provider NAMESPACE/TYPE"
	if want := "plangate init --provider example.com/acme/dns-2" + blank + blank + blank; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
