package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "plangate version --json",
		Args:    arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			platform := fmt.Sprint(runtime.GOOS, "/", runtime.GOARCH)
			data := map[string]string{"version": engine.Version(), "go": runtime.Version(), "platform": platform}
			return a.done(data, "%s %s (%s, %s)", a.name, engine.Version(), runtime.Version(), platform)
		},
	}
}
