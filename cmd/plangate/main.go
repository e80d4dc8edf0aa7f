package main

import (
	"os"
	"runtime"

	"github.com/plangate/plangate/cmd/internal/cli"
	"github.com/plangate/plangate/engine"
)

func main() {
	engine.RunChildProcess()
	// The ballast is never touched, so it takes no real memory. It keeps the collector from running
	// every few megabytes while the heap is small.
	ballast := make([]byte, 32<<20)
	code := cli.Main(os.Args)
	runtime.KeepAlive(ballast)
	os.Exit(code)
}
