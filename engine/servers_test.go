package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

// vaultSettings configures $vault for a server, with more fields if given.
func vaultSettings(v *enginetest.VaultServer, more string) string {
	return fmt.Sprintf("$vault: {address: %q, token: %q, %s}\n", v.URL, v.Token, more)
}

func TestVaultHoldsWhatWasApplied(t *testing.T) {
	vault := enginetest.Vault(t)
	e := newEstate(t, []string{"vault"}, vaultSettings(vault, "")+
		`team: $vault.#Resource.vault_identity_group & {name: "team"}`)
	e.converge("create team")
	vault.Call(t, "GET", "identity/group/name/team", "", nil)
}

func TestAWSHoldsWhatWasApplied(t *testing.T) {
	moto := enginetest.Moto(t)
	moto.Setenv(t)
	e := newEstate(t, []string{"aws"}, `logs: $aws.#Resource.aws_s3_bucket & {bucket: "logs"}`)
	e.converge("create logs")
	if buckets := moto.REST(t, "s3", "GET", "/", ""); !strings.Contains(buckets, "<Name>logs</Name>") {
		t.Errorf("the buckets are %s", buckets)
	}
	moto.Query(t, "iam", "ListRoles", nil)
	moto.JSON(t, "sqs", "AmazonSQS.ListQueues", "{}")
}
