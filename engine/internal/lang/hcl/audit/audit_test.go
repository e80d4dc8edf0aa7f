package audit

import (
	"maps"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// These nested blocks may make nothing under today's variables.
const (
	firstRule  = " dynamic \"rule\" { for_each = var.name == \"a\" ? [1] : [] }\n"
	secondRule = " dynamic \"rule\" { for_each = var.name == \"a\" ? [2] : [] }\n"
)

func ruled(parts ...string) string {
	return "resource \"a_b\" \"ruled\" {\n" + strings.Join(parts, "") + "}"
}

var root = map[string]string{
	"backend.tf":  "terraform {\n  backend \"s3\" {}\n}",
	"region.tf":   `variable "region" {}`,
	"name.tf":     `variable "name" {}`,
	"secret.tf":   `variable "token" { sensitive = true }`,
	"provider.tf": `provider "aws" { region = module.where.region }`,
	"where.tf":    "module \"where\" {\n  source = \"./where\"\n  given  = var.region\n}",
	"where/a.tf":  "variable \"given\" {}\noutput \"region\" { value = var.given }",
	"plain.tf":    `resource "a_b" "plain" { size = 1 }`,
	"named.tf":    `resource "a_b" "named" { name = "${var.name}-${local.suffix}-${a_b.plain.id}" }`,
	"sized.tf":    "resource \"a_b\" \"sized\" {\n name = var.name\n size = 1\n}",
	"ruled.tf":    ruled(firstRule, secondRule),
	"suffix.tf":   `locals { suffix = "a" }`,
	"carrier.tf":  `resource "a_b" "carrier" { input = "public" }`,
	"shown.tf":    `output "shown" { value = nonsensitive(a_b.carrier.output) }`,
	"vpc.tf":      `module "vpc" { source = "acme/vpc/aws" }`,

	"terraform.tfvars":    "\ufeffundeclared = 1\n",
	hclfiles.ManifestPath: `{"Modules": [{"Key": "vpc", "Source": "acme/vpc/aws", "Version": "1.0.0", "Dir": "x"}]}`,
}

func snapshotOf(files map[string]string) *snapshot.Snapshot {
	var all []snapshot.File
	for name, text := range files {
		all = append(all, snapshot.File{Path: name, Data: []byte(text)})
	}
	return snapshot.New(".", all)
}

func summary(audit lang.Audit) string {
	var words []string
	for i, findings := range [][]lang.Finding{
		audit.Unreadable, audit.Backends, audit.Uninstalled, audit.Exposed, audit.Reveals, audit.Outside,
	} {
		if len(findings) > 0 {
			kind := []string{"unreadable", "backend", "uninstalled", "exposed", "reveals", "outside"}[i]
			words = append(words, kind+" "+findings[0].Name)
		}
	}
	return strings.Join(words, ", ")
}

func TestWhatAProposalIsFoundToDo(t *testing.T) {
	const unprotected = "exposed token, outside var.token"
	for _, c := range []struct{ file, text, want string }{
		{"new.tf", `resource "a_b" "new" { name = a_b.named.id }`, ""},
		{"plain.tf", `resource "a_b" "plain" { size = 2 }`, "outside var.name"},
		{"named.tf", "# A remark.\n" + strings.ReplaceAll(root["named.tf"], " = ", "  =/* x */"), ""},
		{"new.tf", `output "x" { value = "nonsensitive(var.token) file(a)" } # nonsensitive(x)`, ""},
		{"new.tf", "output \"x\" {\n value = " + strings.Repeat("(", 200_000) + "\n}", ""},

		{"sized.tf", strings.Replace(root["sized.tf"], "size = 1", "size = 2", 1), ""},
		{"sized.tf", strings.Replace(root["sized.tf"], "size = 1", "count = 2", 1), "outside var.name"},
		{"sized.tf", strings.Replace(root["sized.tf"], "name = var.name", "", 1), "outside var.name"},
		{"ruled.tf", ruled(firstRule, " size = 2\n", secondRule), ""},
		{"ruled.tf", ruled(firstRule, secondRule, secondRule), "outside var.name"},
		{"ruled.tf", ruled(secondRule, firstRule, " size = 2\n"), "outside var.name"},
		{"suffix.tf", `locals { suffix = "b" }`, "outside var.name"},
		{"new.tf", `resource "a_b" "new" { count = var["name"] == "a" ? 1 : 0 }`, "outside var.name"},
		{"new.tf", "locals {\n  x = (var\n  . /**/ name)\n}", "outside var.name"},
		{"new.tf", "locals {\n  x = <<E\n${file(\"a\")}\nE\n}", "outside file()"},
		{"where/a.tf", strings.Replace(root["where/a.tf"], "var.given", "[var.given]", 1), "outside var.region"},

		{"new.tf", `output "x" { value = core::nonsensitive(a_b.plain.id) }`, "reveals nonsensitive"},
		{"carrier.tf", `resource "a_b" "carrier" { input = a_b.plain.password }`, "reveals nonsensitive"},
		{"new.tf.json", `{"output": {"x": {"value": "${non\u0073ensitive(a_b.plain.id)}"}}}`, "reveals nonsensitive"},
		{"new.tf.json", `[{"locals": [{"x": {"${nonsensitive(1)}": 1}, "x": 2}]}]`, "reveals nonsensitive"},
		{"new.tf", `locals { x = templatestring(local.t, {}) }`, "reveals templatestring, outside templatestring()"},
		{"new.tf.json", `{"locals": {"x": ` + strings.Repeat("[", 20_000), "unreadable new.tf.json"},

		{"secret.tf", `variable "token" {}`, unprotected},
		{"secret.tf", `variable "token" { sensitive = !true }`, unprotected},
		{"secret.tofu", `variable "token" {}`, unprotected},
		{"override.tf", `variable "token" { sensitive = false }`, unprotected},
		{"a_override.tf.json", `{"variable": {"token": {"sensitive": "false"}}}`, unprotected},
		{"secret.tf", `variable "token" { ephemeral = true }`, "outside var.token"},
		{"new.tf", `variable "undeclared" {}`, "exposed undeclared, outside var.undeclared"},
		{"new.tf", `variable "\u0069n_env" { sensitive = true }`, "exposed in_env, outside var.in_env"},
		{"new.tf", `variable "tagged" {}`, "outside var.tagged"},

		{"backend.tf", "", "backend backend"},
		{"new.tf", "terraform {\n  cloud {}\n}", "backend cloud"},
		{"new.tf", `module "other" { source = "acme/vpc/aws" }`, "uninstalled module.other"},
		{"vpc.tf", "module \"vpc\" {\n source = \"acme/vpc/aws\"\n version = \"2.0\"\n}", "uninstalled module.vpc"},
		{"vpc.tf", "module \"vpc\" {\n source = \"acme/vpc/aws\"\n version = \"~> 1\"\n}", ""},
	} {
		proposed := maps.Clone(root)
		proposed[c.file] = c.text
		got := summary(Compare(snapshotOf(root), lang.Input{
			Source: snapshotOf(proposed), Tags: map[string]string{"tagged": "1"},
			Settings: []snapshot.Setting{{From: snapshot.FromEnv, Name: "in_env"}},
		}, false))
		if got != c.want {
			t.Errorf("%s: %.80s\ngot %q, want %q", c.file, c.text, got, c.want)
		}
	}
}

func TestWhichVariablesAreSecretOrConfigureAProvider(t *testing.T) {
	want := map[string]lang.Variable{"region": {Configures: true}, "name": {}, "token": {Secret: true}}
	if got := Variables(snapshotOf(root)); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
