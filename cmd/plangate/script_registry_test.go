package main_test

import (
	"os"

	"cuelang.org/go/mod/modregistrytest"
	"github.com/rogpeppe/go-internal/testscript"
)

// scriptPublish serves the CUE modules in a directory from a new registry on loopback, and points CUE_REGISTRY at it.
func scriptPublish(ts *testscript.TestScript, neg bool, args []string) {
	checkUsage(ts, neg || len(args) != 1, "publish DIR")
	registry, err := modregistrytest.New(os.DirFS(ts.MkAbs(args[0])), "")
	ts.Check(err)
	ts.Defer(registry.Close)
	ts.Setenv("CUE_REGISTRY", registry.Host()+"+insecure")
}
