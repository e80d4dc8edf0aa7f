package engine

import (
	"runtime/debug"
	"sync"
)

const modulePath = "github.com/plangate/plangate"

// version is set by the linker in a release build.
var version string

// Version returns the version of this build: the one given to the linker, or else the module's,
// which "go install …@v1.2.3" records. With neither it is "devel".
func Version() string {
	if version != "" {
		return version
	}
	return builtVersion()
}

var builtVersion = sync.OnceValue(func() string {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return "devel"
	}
	return moduleVersion(build)
})

// moduleVersion finds plangate's version in a build, which may be that of a program that imports it.
func moduleVersion(build *debug.BuildInfo) string {
	for _, module := range append([]*debug.Module{&build.Main}, build.Deps...) {
		if module.Path != modulePath {
			continue
		}
		if module.Replace != nil {
			module = module.Replace
		}
		if module.Version != "" && module.Version != "(devel)" {
			return module.Version
		}
	}
	return "devel"
}
