package functions_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"golang.org/x/crypto/bcrypt"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/lang/hcl/functions"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// calls returns the lines of a file in testdata, without its comments.
func calls(name string) (lines []string) {
	for line := range strings.Lines(string(must(os.ReadFile("testdata/" + name)))) {
		if !strings.HasPrefix(line, "#") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

func (d disk) table() map[string]function.Function {
	return functions.Table(functions.Env{Files: d, Dir: string(d), Home: d.path("home"), PlanTime: time.Now()})
}

func (d disk) tofu(t *testing.T, args ...string) []byte {
	t.Helper()
	d.write(t, "home/tofurc", "")
	command := exec.CommandContext(t.Context(), enginetest.Program(t, "tofu"), args...)
	command.Dir = string(d)
	command.Env = []string{"HOME=" + d.path("home"), "TF_CLI_CONFIG_FILE=" + d.path("home/tofurc")}
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("tofu %v: %v\n%s", args, err, &stderr)
	}
	return out
}

// tofuPlan is what the tests read of tofu show -json.
type tofuPlan struct {
	PlannedValues struct {
		Outputs map[string]struct{ Type, Value json.RawMessage }
	} `json:"planned_values"`
	ResourceChanges []struct {
		Name   string
		Change struct {
			After     struct{ Input any }
			Unknown   struct{ Input any } `json:"after_unknown"`
			Sensitive struct{ Input any } `json:"after_sensitive"`
		}
	} `json:"resource_changes"`
}

func (d disk) plan(t *testing.T, source string) (plan tofuPlan) {
	t.Helper()
	d.write(t, "main.tf", source)
	d.tofu(t, "plan", "-no-color", "-out=plan")
	if err := json.Unmarshal(d.tofu(t, "show", "-json", "plan"), &plan); err != nil {
		t.Fatal(err)
	}
	return plan
}

func evaluate(table map[string]function.Function, call string) (cty.Value, hcl.Diagnostics) {
	expression, diagnostics := hclsyntax.ParseExpression([]byte(call), "call", hcl.InitialPos)
	if diagnostics.HasErrors() {
		panic(diagnostics)
	}
	locals := cty.ObjectVal(map[string]cty.Value{
		"u":  cty.UnknownVal(cty.String),
		"us": cty.UnknownVal(cty.List(cty.String)).RefineNotNull(),
		"s":  cty.StringVal("canary").Mark(values.Sensitive),
	})
	return expression.Value(&hcl.EvalContext{Functions: table, Variables: map[string]cty.Value{"local": locals}})
}

func TestEveryFunctionOfOpenTofuExistsAndIsCompared(t *testing.T) {
	d := newDisk(t)
	var metadata struct {
		Signatures map[string]json.RawMessage `json:"function_signatures"`
	}
	if err := json.Unmarshal(d.tofu(t, "metadata", "functions", "-json"), &metadata); err != nil {
		t.Fatal(err)
	}
	table := d.table()
	compared := strings.Join(append(calls("known.txt"), calls("marked.txt")...), "\n")
	for name := range metadata.Signatures {
		if _, ok := table[name]; !ok {
			t.Errorf("%s is missing", name)
		}
		if !regexp.MustCompile(`\b` + strings.TrimPrefix(name, "core::") + `\(`).MatchString(compared) {
			t.Errorf("no call in testdata compares %s", name)
		}
	}
	for name := range table {
		if _, ok := metadata.Signatures[strings.TrimPrefix(name, "core::")]; !ok {
			t.Errorf("OpenTofu has no %s", name)
		}
	}
}

func TestValuesTypesAndFailuresAreOpenTofus(t *testing.T) {
	const attempt = `try([%s], "fails")`
	d := newDisk(t)
	var source strings.Builder
	for i, call := range calls("known.txt") {
		fmt.Fprintf(&source, "output \"c%d\" {\n  sensitive = true\n  value = "+attempt+"\n}\n", i, call)
	}
	outputs := d.plan(t, source.String()).PlannedValues.Outputs
	for i, call := range calls("known.txt") {
		output := outputs[fmt.Sprint("c", i)]
		want := fmt.Sprintf("%s of type %s", output.Value, output.Type)
		result, _ := evaluate(d.table(), fmt.Sprintf(attempt, call))
		result, _ = result.UnmarkDeep()
		if !result.IsWhollyKnown() {
			t.Errorf("%s\n is unknown\n  tofu %.300s", call, want)
			continue
		}
		got := fmt.Sprintf("%s of type %s",
			must(ctyjson.Marshal(result, result.Type())), must(ctyjson.MarshalType(result.Type())))
		if got != want {
			t.Errorf("%s\n gives %.300s\n  tofu %.300s", call, got, want)
		}
	}
}

func TestUnknownsAndSecretsAreOpenTofus(t *testing.T) {
	d := newDisk(t)
	source := `
		resource "terraform_data" "later" {}
		locals {
			u  = terraform_data.later.id
			us = split(",", local.u)
			s  = sensitive("canary")
		}
	`
	for i, call := range calls("marked.txt") {
		source += fmt.Sprintf("resource \"terraform_data\" \"c%d\" {\n  input = %s\n}\n", i, call)
	}
	wants := map[string]string{}
	for _, resource := range d.plan(t, source).ResourceChanges {
		change := resource.Change
		wants[resource.Name] = describeJSON(change.After.Input, change.Unknown.Input, change.Sensitive.Input)
	}
	for i, call := range calls("marked.txt") {
		result, diagnostics := evaluate(d.table(), call)
		got, want := describe(result), wants[fmt.Sprint("c", i)]
		if got != want || diagnostics.HasErrors() {
			t.Errorf("%s\n gives %s %v\n  tofu %s", call, got, diagnostics, want)
		}
	}
}

// describe spells a value so that what is unknown or secret shows: map[0:? 1:secret 2:"a"].
func describe(v cty.Value) string {
	switch {
	case v.IsMarked():
		return "secret"
	case !v.IsKnown():
		return "?"
	case v.IsNull() || !v.CanIterateElements():
		return string(must(ctyjson.Marshal(v, v.Type())))
	}
	parts := map[string]string{}
	for key, element := range v.Elements() {
		name := fmt.Sprint(len(parts))
		if v.Type().IsMapType() || v.Type().IsObjectType() {
			name = key.AsString()
		}
		parts[name] = describe(element)
	}
	return fmt.Sprint(parts)
}

// describeJSON is describe for the three trees that tofu gives for a value.
func describeJSON(value, unknown, secret any) string {
	switch {
	case secret == true:
		return "secret"
	case unknown == true:
		return "?"
	case members(value) == nil:
		return string(must(json.Marshal(value)))
	}
	parts := map[string]string{}
	for _, tree := range []any{value, unknown} {
		for name := range members(tree) {
			parts[name] = describeJSON(members(value)[name], members(unknown)[name], members(secret)[name])
		}
	}
	return fmt.Sprint(parts)
}

// members returns a JSON object's or array's members by name or index, and nil for any other value.
func members(value any) map[string]any {
	list, isList := value.([]any)
	if !isList {
		object, _ := value.(map[string]any)
		return object
	}
	byIndex := map[string]any{}
	for i, element := range list {
		byIndex[fmt.Sprint(i)] = element
	}
	return byIndex
}

func TestImpureFunctionsAnswerAtApply(t *testing.T) {
	table := functions.Table(functions.Env{Applying: true})
	result, diagnostics := evaluate(table, `[timestamp(), uuid(), uuid(), bcrypt("a", 4)]`)
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	results := result.AsValueSlice()
	if _, err := time.Parse(time.RFC3339, results[0].AsString()); err != nil {
		t.Error(err)
	}
	if len(results[1].AsString()) != 36 || results[1].RawEquals(results[2]) {
		t.Errorf("two calls of uuid give %#v", results[1:3])
	}
	if err := bcrypt.CompareHashAndPassword([]byte(results[3].AsString()), []byte("a")); err != nil {
		t.Error(err)
	}
}

func TestAnEphemeralValueStaysASecretOrBecomesNull(t *testing.T) {
	table := functions.Table(functions.Env{})
	token := cty.StringVal("canary").WithMarks(cty.NewValueMarks(values.Sensitive, values.Ephemeral))
	if got := must(table["nonsensitive"].Call([]cty.Value{token})); !got.RawEquals(token) {
		t.Errorf("nonsensitive gives %#v", got)
	}
	got := must(table["ephemeralasnull"].Call([]cty.Value{cty.TupleVal([]cty.Value{token, cty.True})}))
	if describe(got) != "map[0:null 1:true]" {
		t.Errorf("ephemeralasnull gives %#v", got)
	}
}

func TestNoErrorQuotesASecret(t *testing.T) {
	arguments := []string{`local.s`, `"%${local.s}"`, `"/(${local.s}/"`, `"$${ ${local.s}"`, `[local.s]`, `{}`, `1`, `"a"`}
	table := newDisk(t).table()
	for name := range table {
		if strings.HasPrefix(name, "core::") {
			continue
		}
		for _, first := range arguments {
			for _, rest := range []string{"", ", local.s", ", 1", ", {}", `, "a"`, ", 1, 1", ", local.s, 1"} {
				for _, call := range []string{name + "(" + first + rest + ")", name + `("a", ` + first + rest + ")"} {
					_, diagnostics := evaluate(table, call)
					if text := fmt.Sprint(diagnostics.Errs()); strings.Contains(text, "canary") {
						t.Errorf("%s: %s", call, text)
					}
				}
			}
		}
	}
}

func TestWhereOpenTofusAnswerIsUnsafeOursDiffers(t *testing.T) {
	for call, want := range map[string]string{
		`try(cidrsubnet("10.1.2.0/24", 4, -1), "fails")`: `"fails"`, // OpenTofu: 0.0.0.16/28.
		`matchkeys(["a"], ["k"], [local.u])`:             "?",       // OpenTofu: [], whatever u turns out to be.
		`tostring(sensitive(local.u))`:                   "secret",  // OpenTofu loses the mark until apply.
	} {
		result, _ := evaluate(functions.Table(functions.Env{}), call)
		if got := describe(result); got != want {
			t.Errorf("%s gives %s, want %s", call, got, want)
		}
	}
}
