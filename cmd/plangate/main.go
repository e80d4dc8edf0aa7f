package main

import (
	"os"

	"github.com/plangate/plangate/cmd/internal/cli"
	"github.com/plangate/plangate/engine"
)

func main() {
	engine.RunChildProcess()
	engine.PaceCollector()
	os.Exit(cli.Main(os.Args))
}
