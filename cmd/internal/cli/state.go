package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) stateCommand() *cobra.Command {
	return group("state", "Read the records, locks and log; edit, back up, encrypt, import or export them",
		"plangate state list\nplangate state log --limit 5",
		a.stateListCommand(), a.stateShowCommand(), a.locksCommand(), a.unlockCommand(),
		a.stateRemoveCommand(), a.stateMoveCommand(), a.stateReplaceProviderCommand(),
		a.logCommand(), a.backupCommand(), a.restoreCommand(), a.encryptCommand(), a.decryptCommand(),
		a.importCommand(), a.exportCommand())
}
