//go:build linux

package main_test

import (
	"fmt"
	"strings"
	"testing"
)

// canariesInHCL is the estate of canaryResources as an OpenTofu root. One canary is in a variable file.
func canariesInHCL(t *testing.T) canaryRoot {
	root := canaryRoot{
		extension: ".tf",
		files: map[string]string{
			"main.tf": canaryProvidersInHCL, "secrets.tf": canaryResourcesInHCL,
			"terraform.tfvars": fmt.Sprintf("cloud_key = %q\n", providerCanary),
		},
		env: []string{mirrorWithTestProvider(t), "TF_VAR_canary=" + environmentCanary},
		slow: hclBlock(`resource "test_thing" "slow"`,
			`name = "slow"; value = random_password.drawn.result; faults = ["create:wait"]`),
		types: map[string]string{
			"drawn": "random_password", "trigger": "null_resource", "keyed": "null_resource", "pet": "random_pet",
			"file": "local_file", "derived": "null_resource", "moved": "null_resource",
			"fromLease": "test_thing", "echo": "test_thing", "slow": "test_thing",
		},
	}
	for _, secret := range []string{"random_password.drawn.result", "var.canary"} {
		for _, value := range mistakenValuesInHCL {
			text := hclBlock(`resource "null_resource" "x"`, "triggers = { a = "+value+" }")
			root.mistakes = append(root.mistakes, strings.ReplaceAll(text, "SECRET", secret))
		}
		for _, text := range mistakenBlocksInHCL {
			root.mistakes = append(root.mistakes, strings.ReplaceAll(text, "SECRET", secret))
		}
	}
	return root
}

// hclBlock writes a block whose lines are given between semicolons.
func hclBlock(header, lines string) string {
	return header + " {\n" + strings.ReplaceAll(lines, "; ", "\n") + "\n}\n"
}

const canaryProvidersInHCL = `terraform {
  required_providers {
    builtin = { source = "plangate/builtin" }
    test    = { source = "plangate/test" }
  }
}

variable "cloud_key" { sensitive = true }
variable "canary" { sensitive = true }

provider "test" {
  dir   = "world"
  token = var.cloud_key
}
`

const canaryResourcesInHCL = `resource "random_password" "drawn" {
  length  = 20
  special = false
}
ephemeral "test_lease" "lease" { name = "lease" }
locals { word = random_password.drawn.result }

resource "null_resource" "trigger" { triggers = { plain = "public", word = local.word } }
resource "null_resource" "keyed" { triggers = { (local.word) = "a secret key" } }
resource "random_pet" "pet" { prefix = local.word }
resource "null_resource" "petName" { triggers = { name = random_pet.pet.id } }
resource "local_file" "file" {
  filename = "password.txt"
  content  = local.word
}
resource "null_resource" "fileID" { triggers = { digest = local_file.file.id } }
resource "null_resource" "derived" {
  triggers = {
    encoded = base64encode(local.word)
    shouted = upper(local.word)
    part    = substr(local.word, 0, 12)
    nested  = jsonencode({ word = local.word })
  }
}
resource "terraform_data" "copied" { input = { word = local.word, given = upper(var.canary) } }
resource "test_thing" "fromEnvironment" {
  name     = "environment"
  password = var.canary
}
resource "test_thing" "fromLease" {
  name     = "leased"
  password = ephemeral.test_lease.lease.token
  value    = "first"
}
resource "test_thing" "echo" {
  name     = "echo"
  value    = local.word
  password = var.canary
  faults   = ["id:echo"]
}
output "url" {
  value     = "postgres://app:${local.word}@db"
  sensitive = true
}
`

// mistakenValuesInHCL are expressions whose error or value could quote the SECRET.
var mistakenValuesInHCL = []string{
	`SECRET + 1`,
	`{ b = "c" }[SECRET]`,
	`lookup({ b = "c" }, SECRET)`,
	`tonumber(SECRET)`,
	`jsondecode(SECRET)`,
	`regex("${SECRET}(", "a")`,
	`file(SECRET)`,
	`file("/${SECRET}")`,
	`file("password.txt")`,
	`file("terraform.tfvars")`,
	`jsonencode({ for x in [SECRET, SECRET] : x => 1 })`,
	`join("", [for key, x in { (SECRET) = 1 } : key])`,
	`join("", [for x in split("", SECRET) : x])`,
	`[for x in split(",", SECRET) : tonumber(x)][0]`,
	`"%{for x in split("", SECRET)}${x}%{endfor}"`,
	`true ? { (SECRET) = 1 } : { b = [] }`,
	`try(SECRET, "")`,
	`nonsensitive(SECRET)`,
	`tonumber(nonsensitive(SECRET))`,
	`templatestring(format("%s{non%s(x)}", "$", "sensitive"), { x = SECRET })`,
	`provider::test::join("fail", SECRET)`,
	`provider::terraform::decode_tfvars("a = ${SECRET}")`,
	`terraform_data.copied.output.given`,
}

// mistakenBlocksInHCL are declarations whose error or address could quote the SECRET.
var mistakenBlocksInHCL = []string{
	hclBlock(`resource "random_pet" "x"`, `length = SECRET`),
	hclBlock(`resource "null_resource" "x"`, `count = SECRET`),
	hclBlock(`resource "null_resource" "x"`, `for_each = toset([SECRET])`),
	hclBlock(`resource "null_resource" "x"`, `for_each = { (SECRET) = 1 }`),
	hclBlock(`resource "null_resource" "x"`, `for_each = nonsensitive(toset([SECRET]))`),
	hclBlock(`resource "null_resource" "x"`, `for_each = { a = SECRET }; triggers = { a = each.value }`),
	hclBlock(`resource "null_resource" "x"`, `triggers = { (SECRET) = [1] }`),
	hclBlock(`resource "null_resource" "x"`,
		`lifecycle {; precondition {; condition = SECRET == ""; error_message = SECRET; }; }`),
	hclBlock(`check "x"`, `assert {; condition = SECRET == ""; error_message = "it is ${SECRET}"; }`),
	hclBlock(`resource "test_nested" "x"`,
		`dynamic "block_list" {; for_each = [SECRET]; content {; key = block_list.value; }; }`),
	hclBlock(`resource "test_thing" "x"`, `name = "x"; value = SECRET; faults = ["validate:echo"]`),
	hclBlock(`resource "test_thing" "x"`, `name = "x"`) + hclBlock("import", `to = test_thing.x; id = SECRET`),
	hclBlock(`data "local_file" "x"`, `filename = SECRET`),
	hclBlock(`module "x"`, `source = "./${SECRET}"`),
	hclBlock(`output "x"`, `value = SECRET`),
}
