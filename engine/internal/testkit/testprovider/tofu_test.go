package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/testkit/testprovider/world"
)

const estate = `
terraform {
  required_providers {
    test = { source = "example.test/plangate/test" }
  }
}
variable "key" {}
variable "value" {}
ephemeral "test_lease" "lease" { name = "lease" }
resource "test_thing" "a" {
  name     = "a"
  key      = var.key
  value    = provider::test::join("-", var.value, "x")
  password = ephemeral.test_lease.lease.token
}
data "test_lookup" "a" { name = test_thing.a.name }
resource "test_versioned" "v" { name = "v" }
resource "test_nested" "n" {
  anything = [1, { a = "b" }]
  attr_set = [{ key = "a" }, { key = var.key }]
  attr_map = { a = { key = data.test_lookup.a.value } }
  block_set { key = "a" }
  block_set { key = test_thing.a.id }
  block_list { password = "p" }
  block_map "a" { key = "a" }
}
`

// OpenTofu checks every answer strictly, and the provider checks what comes back to it.
// So this shows that both halves of the provider keep the contract that plangate is tested against.
func TestTheProviderKeepsTheContractUnderOpenTofu(t *testing.T) {
	tofu, dir := enginetest.Program(t, "tofu"), t.TempDir()
	settings := fmt.Sprintf("provider_installation {\n dev_overrides {\n %q = %q\n }\n}\n",
		"example.test/plangate/test", filepath.Dir(enginetest.TestProvider(t)))
	for name, text := range map[string]string{"main.tf": estate, "tofurc": settings} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range []string{
		"apply -auto-approve -var key=1 -var value=1",
		"apply -auto-approve -var key=1 -var value=2",
		"apply -auto-approve -var key=2 -var value=2",
		"plan -detailed-exitcode -var key=2 -var value=2",
		"destroy -auto-approve -var key=2 -var value=2",
	} {
		cmd := exec.CommandContext(t.Context(), tofu, append(strings.Fields(args), "-no-color")...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "TF_CLI_CONFIG_FILE="+filepath.Join(dir, "tofurc"), "TF_LOG_SDK=off")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("tofu %s: %v\n%s", args, err, output)
		}
	}
	entries, err := world.World(filepath.Join(dir, ".testprovider")).Ledger("create", "update", "delete")
	if err != nil {
		t.Fatal(err)
	}
	var ops []string
	for _, entry := range entries {
		ops = append(ops, strings.TrimSpace(entry.Op+" "+entry.Value))
	}
	if want := []string{"create 1-x", "update 2-x", "delete", "create 2-x", "delete"}; !slices.Equal(ops, want) {
		t.Errorf("the ledger has %q, want %q", ops, want)
	}
}
