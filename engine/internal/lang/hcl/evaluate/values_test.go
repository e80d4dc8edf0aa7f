package evaluate

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/plangate/plangate/engine/internal/lang"
)

// Each root is loaded over the one before it, so the table tests warm loads too.
func TestRootsGiveTheirValues(t *testing.T) {
	e := newEvaluator(t, lang.Limits{})
	for _, test := range []struct{ name, root, want string }{
		{"references and conversions", `
			variable "n" { default = "3" }
			locals { name = "a${var.n}" }
			resource "t_x" "a" {
				name = local.name
				size = var.n
				tags = { n = 1 }
			}
			resource "t_x" "my-b" {
				any = [t_x.a.name, t_x.a.id, resource.t_x.a.size, path.module, terraform.workspace]
			}
			output "o" { value = t_x.a.tags.n }`, `
			output.o "1"
			t_x.a {name="a3" size=3 tags={n="1"}}
			t_x.my-b {any=["a3" ? 3 "." "default"]}`},
		{"count, for_each and enabled", `
			resource "t_x" "c" {
				count = 2
				name  = "c${count.index}"
			}
			resource "t_x" "none" {
				count = 0
				name  = t_x.c[5].name
			}
			resource "t_x" "s" {
				for_each = toset(["a b"])
				any      = [each.key, each.value, element(t_x.c[*].name, 3), try(t_x.none[0].id, "-"), t_x.off]
			}
			resource "t_x" "off" {
				lifecycle { enabled = false }
			}`, `
			t_x.c[0] {name="c0"}
			t_x.c[1] {name="c1"}
			t_x.s["a b"] {any=["a b" "a b" "c1" "-" null]}`},
		{"modules", `
			module "m" {
				source   = "./m"
				for_each = { a = { port = 1 }, b = { name = t_x.r.id } }
				in       = each.value
			}
			resource "t_x" "r" {}
			output "all" { value = module.m }
			output "one" { value = module.m["a"].name }
-- m/m.tf
			variable "in" { type = object({ name = optional(string, "anon"), port = optional(string) }) }
			resource "t_x" "r" { any = [var.in.name, var.in.port, path.module] }
			output "name" { value = t_x.r.any[0] }`, `
			module.m["a"].t_x.r {any=["anon" "1" "m"]}
			module.m["b"].t_x.r {any=[? null "m"]}
			output.all {a={name="anon"} b={name=?}}
			output.one "anon"
			t_x.r {}`},
		{"two modules that read each other", `
			module "a" {
				source = "./m"
				in     = module.b.fixed
			}
			module "b" {
				source = "./m"
				in     = module.a.echo
			}
			output "o" { value = module.b.echo }
-- m/m.tf
			variable "in" {}
			output "fixed" { value = "f" }
			output "echo" { value = "${var.in}!" }`, `
			output.o "f!!"`},
		{"keys that come from data sources", `
			data "t_x" "a" { name = "a" }
			data "t_x" "b" {
				count = data.t_x.a.id == "id-a" ? 1 : 0
				name  = "b"
			}
			resource "t_x" "r" {
				for_each = { for d in data.t_x.b : d.id => d.name }
				name     = each.value
			}`, `
			data.t_x.a {name="a"}
			data.t_x.b[0] {name="b"}
			t_x.r["id-b"] {name="b"}`},
		{"blocks", `
			resource "t_x" "a" {
				nested = [{ port = "1" }]
				rule { port = 1 }
				dynamic "rule" {
					for_each = { x = 2 }
					content {
						port = rule.value
						note = rule.key
					}
				}
				one { port = 3 }
				keyed "k" { port = 4 }
				dynamic "keyed" {
					for_each = ["l"]
					iterator = it
					labels   = [it.value]
					content { port = it.key }
				}
				ingress { port = 5 }
			}
			resource "t_x" "b" {
				dynamic "rule" {
					for_each = split(",", t_x.a.id)
					content { port = 1 }
				}
				dynamic "ingress" {
					for_each = []
					content { port = 1 }
				}
			}`, `
			t_x.a {ingress=[{port=5}] keyed={k={port=4} l={port=0}} nested=[{port=1}] one={port=3} ` +
			`rule=[{port=1} {note="x" port=2}]}
			t_x.b {rule=?}`},
		{"secrets", `
			variable "s" {
				default   = "s"
				sensitive = true
			}
			ephemeral "t_x" "e" { name = "e" }
			resource "t_x" "a" {
				tags  = { open = "o", closed = "${var.s}!" }
				token = ephemeral.t_x.e.id
				name  = nonsensitive(var.s)
				any   = tomap({ s = 1 })[var.s]
			}
			resource "t_x" "b" { name = t_x.a.secret }`, `
			t_x.a {any=!1 name="s" tags={closed=!"s!" open="o"} token=!"id-e"}
			t_x.b {name=!"hunter2"}`},
		{"JSON and overrides", `
			resource "t_x" "a" {
				name = "base"
				size = 1
				rule { port = 1 }
				one { port = 1 }
			}
			locals { l = 1 }
-- a_override.tf
			resource "t_x" "a" {
				name = "over${local.l}"
				dynamic "rule" {
					for_each = [2]
					content { port = rule.value }
				}
			}
			locals { l = 2 }
-- b.tf.json
			{"//": "a comment", "variable": {"v": {"type": "list(number)", "default": ["7"]}},
			 "resource": {"t_x": {"j": {"count": 1, "name": "${t_x.a.name}-${count.index}", "any": "${var.v}",
			   "tags": {"${local.l}": "x"}, "rule": [{"port": 8}], "depends_on": ["t_x.a"], "provider": "t"}}}}
-- c.tf
			this is hidden by c.tofu
-- c.tofu
			output "o" { value = 1 }`, `
			output.o 1
			t_x.a {name="over2" one={port=1} rule=[{port=2}] size=1}
			t_x.j[0] {any=[7] name="over2-0" rule=[{port=8}] tags={2="x"}}`},
		{"a byte-order mark and CRLF", "\ufeffoutput \"o\" {\r\n value = <<E\r\na\r\nE\r\n}\r", `output.o "a\r\n"`},
	} {
		w := &walk{ctx: t.Context(), evaluator: e}
		if err := w.run(inputOf(test.root)); err != nil {
			t.Errorf("%s: %v", test.name, err)
		} else if diff := cmp.Diff(dedent(test.want), w.lines()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", test.name, diff)
		}
	}
}
