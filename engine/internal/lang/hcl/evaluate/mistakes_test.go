package evaluate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/worker"
)

// lines joins its arguments, so that a test's line numbers are easy to count.
func lines(each ...string) string { return strings.Join(each, "\n") }

// resource spells the block t_x.a, whose arguments start on line 2.
func resource(arguments ...string) string {
	return lines(`resource "t_x" "a" {`, lines(arguments...), "}", "")
}

const (
	secret      = "variable \"s\" {\ndefault = \"hunter2\"\nsensitive = true\n}\n"
	otherBlocks = "resource \"t_x\" \"b\" {}\nresource \"t_x\" \"many\" { count = 1 }\nephemeral \"t_x\" \"e\" {}\n"
	callM       = `module "m" { source = "./m" }`
)

func TestMistakesAreRefusedAtTheirPlace(t *testing.T) {
	e := newEvaluator(t, lang.Limits{})
	for _, test := range []struct{ root, at, want string }{
		// Files and blocks.
		{`resource "t_x" "a" {`, "main.tf:1", "Unclosed configuration block"},
		{"\n-- a.tf.json\n{\"resorce\": {}}", "a.tf.json:1", "Extraneous JSON object property"},
		{"locals {} \xff", "main.tf:1", "Invalid character encoding"},
		{`resorce "t_x" "a" {}`, "main.tf:1", `Did you mean "resource"`},
		{`resource "t_x" "a b" {}`, "main.tf:1", "Invalid name"},
		{resource() + resource(), "main.tf:4", "t_x.a is declared at main.tf:1 already"},
		{"\n-- override.tf\n" + resource(), "override.tf:1", "no other file of the module declares t_x.a"},
		{resource(`provisioner "local-exec" {}`), "main.tf:2", `The provisioner "local-exec" is not supported`},
		{resource(`connection {}`), "main.tf:2", "A connection block is not supported"},
		{`action "t_x" "a" {}`, "main.tf:1", "An action block is not supported"},
		{lines("terraform {", "encryption {}", "}"), "main.tf:2", "An encryption block is not supported"},
		{resource("lifecycle { forever = true }"), "main.tf:2", `"forever" is not expected`},
		{lines("moved {", "from = t_x.a", "to = module.m", "}"), "main.tf:1", "both be resources"},
		{`removed { from = t_x.a[0] }`, "main.tf:1", "leave out the keys"},

		// Schemas, even in a block with no instance.
		{`resource "t_y" "a" {}`, "main.tf:1", "has no resource type t_y; did you mean t_x?"},
		{`resource "u_x" "a" {}`, "main.tf:1", "hashicorp/u is not installed; run plangate init"},
		{resource("count = 0", `nme = "a"`), "main.tf:3", `Did you mean "name"`},
		{resource("count = 0", "name = local.nothing"), "main.tf:3", "local.nothing is not declared"},
		{resource("count = 0", "name = nothing(1)"), "main.tf:3", `no function named "nothing"`},
		{resource(`size = "big"`), "main.tf:2", "a number is required"},
		{resource(`id = "a"`), "main.tf:2", "computed by the provider"},
		{resource("rule {}"), "main.tf:2", `the argument "port" is required`},
		{resource("one { port = 1 }", "one { port = 1 }"), "main.tf:2", "Duplicate one block"},
		{resource(`dynamic "rule" {`, "for_each = range(4)", "content { port = 1 }", "}"), "main.tf:2", "at most 3"},
		{resource(`dynamic "rule" {`, "for_each = null", "content { port = 1 }", "}"), "main.tf:3", "is null"},
		{resource("lifecycle { ignore_changes = [nme] }"), "main.tf:2", "did you mean name?"},
		{lines("terraform {", `required_providers { t = "~> 2.0" }`, "}"), "main.tf:2", "init -upgrade"},

		// References.
		{resource("name = string"), "main.tf:2", "put it in quotes"},
		{resource("name = t_x.a.id"), "main.tf:2", "may not refer to itself"},
		{resource("name = self.id"), "main.tf:2", "only in a postcondition"},
		{resource("name = each.key"), "main.tf:2", "only in a block that has for_each"},
		{resource(`name = try(t_x.b.nme, "")`) + otherBlocks, "main.tf:2", "did you mean name?"},
		{resource("name = t_x.many.id") + otherBlocks, "main.tf:2", "select an instance first"},
		{resource("name = t_x.many[1].id") + otherBlocks, "main.tf:2", "Invalid index"},
		{resource("depends_on = [t_x.b.id]") + otherBlocks, "main.tf:2", "whole resource"},
		{resource("provider = t.west"), "main.tf:2", "no provider configuration t.west"},
		{lines("locals {", "a = local.b", "b = local.a", "}"), "main.tf:2", "local.a -> local.b -> local.a"},
		{resource("name = t_x.c.id") + `resource "t_x" "c" { name = t_x.a.id }`,
			"main.tf:1", "t_x.a -> t_x.c -> t_x.a"},
		// A local's mistake is not its reader's to excuse, even if it shows only on a node's value.
		{resource(`size = try(local.n, 0)`) + "locals { n = tonumber(t_x.b.id) }\n" + otherBlocks,
			"main.tf:4", "number"},

		// count, for_each and enabled.
		{resource("count = -1"), "main.tf:2", "not negative"},
		{resource("count = 1.5"), "main.tf:2", "whole number"},
		{resource("count = null"), "main.tf:2", "may not be null"},
		{resource("count = 1", "for_each = {}"), "main.tf:3", "only one of them"},
		{resource(`for_each = ["a"]`), "main.tf:2", "must be a map or a set of strings"},
		{resource("for_each = toset([1])"), "main.tf:2", "set of number"},
		{resource(`for_each = toset(["a", null])`), "main.tf:2", "holds null"},
		{resource("for_each = toset([timestamp()])"), "main.tf:2", "not known until apply"},
		{resource("for_each = toset([var.s])") + secret, "main.tf:2", "may not be sensitive"},
		{resource("for_each = toset([t_x.b.secret])") + otherBlocks, "main.tf:2", "may not be sensitive"},

		// Variables, outputs and modules.
		{`variable "v" {}`, "main.tf:1", "TF_VAR_v"},
		{`variable "count" {}`, "main.tf:1", "Invalid variable name"},
		{lines(`variable "v" {`, "type = number", `default = "a"`, "}"), "main.tf:3", "a number is required"},
		{lines(`variable "v" {`, "default = 1", "validation {", "condition = var.v > 1",
			`error_message = "${var.v} is small."`, "}", "}"), "main.tf:4", "var.v: validation failed: 1 is small."},
		{resource("lifecycle {", "postcondition {", `condition = self.id == ""`, `error_message = "No."`, "}", "}"),
			"main.tf:4", "t_x.a: postcondition failed: No."},
		{callM + "\n-- m/m.tf\nvariable \"v\" {}", "main.tf:1", `the argument "v" is required`},
		{callM + "\n-- m/m.tf\nlocals {", "m/m.tf:1", "Unclosed"},
		{callM + "\n-- m/m.tf\nmodule \"up\" { source = \"../\" }", "m/m.tf:1", "would never end"},
		{callM + "\noutput \"o\" { value = module.m.o }\n-- m/m.tf\n", "main.tf:2", "Unsupported attribute"},
		{lines(`module "m" {`, `source = "./m"`, "w = 1", "}", "-- m/m.tf"), "main.tf:3", "no variable w"},
		{lines(`module "m" {`, `source = "./m"`, "count = 0", "}", "-- m/m.tf", "locals { a = var.b }"),
			"m/m.tf:1", "var.b is not declared"},
		{lines(`module "m" {`, `source = "./m"`, "count = 1", "}", "-- m/m.tf", `provider "t" { region = "a" }`),
			"main.tf:1", "cannot be called with count"},
		{`module "m" { source = "acme/vpc/aws" }`, "main.tf:1", "plangate init"},
		{lines("import {", "to = t_x.a", `id = "a"`, "}"), "main.tf:2", "no resource block declares it"},

		// Secrets.
		{"output \"o\" { value = [var.s] }\n" + secret, "main.tf:1", "sensitive = true"},
		{resource("name = ephemeral.t_x.e.id") + otherBlocks, "main.tf:2", "ephemeral"},
		{resource("size = var.s") + secret, "main.tf:2", "number required"},
		{resource(`any = { for k in [var.s, var.s] : k => 1 }`) + secret, "main.tf:2", "Duplicate object key"},
		{resource(`any = cidrhost(t_x.b.secret, 1)`) + otherBlocks, "main.tf:2", "cidrhost"},
		{resource("lifecycle {", "precondition {", `condition = var.s == ""`, "error_message = var.s", "}", "}") +
			secret, "main.tf:4", "withheld"},
		{resource() + lines("import {", "to = t_x.a", "id = var.s", "}", secret), "main.tf:6", "may not be sensitive"},
	} {
		err := (&walk{ctx: t.Context(), evaluator: e, applied: true}).run(inputOf(test.root))
		if !fault.Is(err, fault.InvalidSpec) {
			t.Errorf("%s\ngives %v, want %q", test.root, err, test.want)
			continue
		}
		got := fault.From(err, fault.Internal).Details.Diagnostics
		at := fmt.Sprintf("%s:%d", got[0].File, got[0].Line)
		if len(got) != 1 || at != test.at || !strings.Contains(got[0].Message, test.want) {
			t.Errorf("%s\ngives %v\nwant only %q at %s", test.root, err, test.want, test.at)
		}
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\nshows the secret: %v", test.root, err)
		}
	}
}

func TestValuesOfVariables(t *testing.T) {
	e := newEvaluator(t, lang.Limits{})
	in := inputOf(lines(
		`variable "a" {}`, `variable "b" { type = list(number) }`, `variable "c" { type = number }`,
		`variable "d" {`, "default = 4", "nullable = false", "}", `variable "e" { type = any }`,
		`output "o" { value = [var.a, var.b, var.c, var.d, var.e] }`,
		"-- terraform.tfvars", "c = 1", "d = null", "spare = 1", "-- z.auto.tfvars.json", `{"c": "3"}`))
	in.Settings = []snapshot.Setting{
		{From: snapshot.FromFlag, Name: "b", Text: `[1, "2"]`},
		{From: snapshot.FromFlag, Name: "e", Text: "{ k = 1 }"},
		{From: snapshot.FromEnv, Name: "a", Text: "[1]"},
		{From: snapshot.FromEnv, Name: "b", Text: "not even HCL"},
		{From: snapshot.FromEnv, Name: "c", Text: "0"},
		{From: snapshot.FromEnv, Name: "unrelated", Text: "0"},
	}
	w := &walk{ctx: t.Context(), evaluator: e}
	if err := w.run(in); err != nil {
		t.Fatal(err)
	}
	if got, want := w.lines(), `output.o ["[1]" [1 2] 3 4 {k=1}]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	warnings := w.graph.WarningTexts()
	if len(warnings) != 1 || !strings.HasPrefix(warnings[0], "terraform.tfvars:3") {
		t.Errorf("the warnings are %q", warnings)
	}
	for name, want := range map[string]string{"b": "must be written as HCL", "c": "number", "cc": "no such variable"} {
		in.Tags = map[string]string{name: "hunter2"}
		err := w.run(in)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("a bad value for %s gives %v, want %q", name, err, want)
		}
	}
}

func TestEvaluationIsBounded(t *testing.T) {
	const loop = `[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : "${%s}${a}${b}${c}"]]]`
	for _, test := range []struct {
		limits      lang.Limits
		root, limit string
	}{
		{lang.Limits{MaxNodes: 5}, resource("count = 1e12"), "--max-resources"},
		{lang.Limits{MaxNodes: 5}, resource("count = 5") + otherBlocks, "--max-resources"},
		{lang.Limits{Limits: worker.Limits{Memory: 64 << 20}}, resource(`name = indent(7e7, "a\nb")`), "--eval-memory"},
		{lang.Limits{Limits: worker.Limits{Timeout: 200 * time.Millisecond}},
			resource("any = " + fmt.Sprintf(loop, "1")), "--eval-timeout"},
	} {
		e := newEvaluator(t, test.limits)
		_, err := e.Load(t.Context(), inputOf(test.root))
		if !fault.Is(err, fault.LimitExceeded) || fault.From(err, fault.Internal).Details.Limit != test.limit {
			t.Errorf("%s\ngives %v, want %s exceeded", test.root, err, test.limit)
		}
		if test.limits.Timeout == 0 && mustLoad(t, e, inputOf(resource())).Count(lang.Resource) != 1 {
			t.Errorf("after %s, the evaluator does not recover", test.limit)
		}
	}
}
