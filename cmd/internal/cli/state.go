package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) stateCommand() *cobra.Command {
	return group("state", "Read the records, locks and log; back them up; encrypt them",
		"plangate state list\nplangate state log --limit 5",
		a.stateListCommand(), a.stateShowCommand(), a.locksCommand(), a.unlockCommand(),
		a.logCommand(), a.backupCommand(), a.restoreCommand(), a.encryptCommand(), a.decryptCommand())
}
