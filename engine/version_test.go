package engine

import (
	"runtime/debug"
	"testing"
)

func TestVersionIsTheModules(t *testing.T) {
	ours := func(version string) debug.Module { return debug.Module{Path: modulePath, Version: version} }
	importer := debug.Module{Path: "example.com/program", Version: "v9.0.0"}
	replaced := ours("v1.2.3")
	replaced.Replace = &debug.Module{Path: "../plangate", Version: "(devel)"}

	for name, test := range map[string]struct {
		build debug.BuildInfo
		want  string
	}{
		"installed":    {debug.BuildInfo{Main: ours("v1.2.3")}, "v1.2.3"},
		"from source":  {debug.BuildInfo{Main: ours("(devel)")}, "devel"},
		"as a library": {debug.BuildInfo{Main: importer, Deps: []*debug.Module{new(ours("v1.2.3"))}}, "v1.2.3"},
		"replaced":     {debug.BuildInfo{Main: importer, Deps: []*debug.Module{&replaced}}, "devel"},
	} {
		if got := moduleVersion(&test.build); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestTheLinkersVersionWins(t *testing.T) {
	defer func(before string) { version = before }(version)
	version = "v4.5.6"
	if got := Version(); got != version {
		t.Errorf("got %s, want %s", got, version)
	}
}
