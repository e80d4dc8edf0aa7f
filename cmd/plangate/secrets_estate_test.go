//go:build linux

package main_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

// canaryRoot is an estate full of canaries, in one language.
type canaryRoot struct {
	extension string
	files     map[string]string
	env       []string
	// mistakes are files to propose, and slow declares a resource whose create waits.
	mistakes []string
	slow     string
	// types holds what stands before a resource's name in its address, if anything.
	types map[string]string
}

func canariesInCUE(t *testing.T) canaryRoot {
	root := canaryRoot{
		extension: ".cue",
		files: map[string]string{
			"main.cue":    fmt.Sprintf(canaryProviders, enginetest.TestProvider(t)),
			"secrets.cue": canaryResources,
		},
		env: []string{
			"PLANGATE_PLUGIN_DIR=" + enginetest.PluginDir(t),
			"CANARY=" + environmentCanary, "CLOUD_KEY=" + providerCanary,
		},
		slow: "package estate\n" +
			`slow: $test.#Resource.test_thing & {name: "slow", value: drawn.result, faults: ["create:wait"]}`,
	}
	for _, mistake := range canaryMistakes {
		if !strings.Contains(mistake, "package estate") {
			mistake = "package estate\n" + mistake
		}
		root.mistakes = append(root.mistakes, mistake)
	}
	return root
}

// The canaries that come from outside. Others are generated while the test runs.
const (
	environmentCanary = "CanaryFromTheEnvironment"
	providerCanary    = "CanaryForTheProvider"
)

const canaryProviders = `package estate

import (
	"pravo.dev/providers/hashicorp/local"
	"pravo.dev/providers/hashicorp/null:null_"
	"pravo.dev/providers/hashicorp/random"
	"pravo.dev/providers/plangate/builtin"
	"pravo.dev/providers/plangate/test"
	"pravo.dev/pravo"
)

$builtin: builtin.#Provider
$local:  local.#Provider
$null:   null_.#Provider
$random: random.#Provider
$test: test.#Provider & {$path: %q, dir: "world", token: cloudKey.value}
cloudKey: pravo.#SecretEnv & {name: "CLOUD_KEY"}
`

const canaryResources = `package estate

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"pravo.dev/pravo"
)

drawn: $random.#Resource.random_password & {length: 20, special: false}
variable: pravo.#SecretEnv & {name: "CANARY"}
lease: $test.#Ephemeral.test_lease & {name: "lease"}

trigger: $null.#Resource.null_resource & {triggers: {plain: "public", word: drawn.result}}
keyed: $null.#Resource.null_resource & {triggers: (drawn.result): "a secret key"}
pet: $random.#Resource.random_pet & {prefix: drawn.result}
petName: $null.#Resource.null_resource & {triggers: name: pet.id}
file: $local.#Resource.local_file & {filename: "password.txt", content: drawn.result}
fileID: $null.#Resource.null_resource & {triggers: digest: file.id}
derived: $null.#Resource.null_resource & {triggers: {
	encoded: base64.Encode(null, drawn.result)
	shouted: strings.ToUpper(drawn.result)
	part:    strings.SliceRunes(drawn.result, 0, 12)
	nested:  json.Marshal({word: drawn.result})
}}
fromEnvironment: $test.#Resource.test_thing & {name: "environment", password: variable.value}
fromLease: $test.#Resource.test_thing & {name: "leased", password: lease.token, value: "first"}
echo: $test.#Resource.test_thing & {name: "echo", value: drawn.result, password: variable.value, faults: ["id:echo"]}
url: pravo.#Output & {value: "postgres://app:\(drawn.result)@db", sensitive: true}
`

// canaryMistakes are ways in which a specification could make an error, a name or a value quote a secret.
var canaryMistakes = []string{
	`x: $null.#Resource.null_resource & {triggers: a: drawn.result & "other"}`,
	`x: $null.#Resource.null_resource & {triggers: a: drawn.result + 1}`,
	`x: $null.#Resource.null_resource & {triggers: a: {b: "c"}[drawn.result]}`,
	`x: $null.#Resource.null_resource & {triggers: a: error("it is \(drawn.result)")}`,
	`x: $null.#Resource.null_resource & {(drawn.result): "not an attribute"}`,
	`x: $null.#Resource.null_resource & {triggers: (drawn.result): [1]}`,
	`x: $random.#Resource.random_pet & {length: drawn.result}`,
	"import \"strconv\"\n" + `x: $random.#Resource.random_pet & {length: strconv.Atoi(pet.id)}`,
	"import \"encoding/hex\"\n" + `_h: hex.Encode(drawn.result), x: $null.#Resource.null_resource & {triggers: a: _h & =~"^z"}`,
	`x: $null.#Resource.null_resource & {triggers: a: variable.value}`,
	`x: $test.#Resource.test_thing & {name: "x", password: variable.value & "other"}`,
	`x: $test.#Resource.test_thing & {name: "x", password: lease.token & "other"}`,
	`x: $test.#Resource.test_thing & {name: "x", value: drawn.result, password: lease.token, faults: ["validate:echo"]}`,
	`x: $test.#Resource.test_thing & {name: "x", value: pet.id, password: variable.value, faults: ["plan:echo"]}`,
	`x: $local.#Data.local_file & {filename: drawn.result}`,
	`x: (drawn.result): $null.#Resource.null_resource`,
	`for k, _ in keyed.triggers {x: (k): $null.#Resource.null_resource}`,
	`x: $test.#Resource.test_thing & {name: "x", $import: drawn.result}`,
	`x: $null.#Resource.null_resource & {$from: drawn.result}`,
	`x: $null.#Resource.null_resource & {$lifecycle: refresh: drawn.result}`,
	"import \"pravo.dev/pravo\"\n" + `x: pravo.#Output & {value: drawn.result}`,
	"import \"pravo.dev/pravo\"\n" + `x: pravo.#Output & {value: 1, description: drawn.result}`,
	"import \"pravo.dev/pravo\"\n" + `x: pravo.#Output & {value: file}`,
	`y: $local.#Data.local_file & {filename: "password.txt"}, x: $null.#Resource.null_resource & {triggers: {a: y.content, b: y.id}}`,
	`x: $builtin.#Resource.builtin_file & {path: "password.txt", content: "", $import: "password.txt"}`,
	"@extern(embed)\npackage estate\n" + `_t: _ @embed(file="password.txt", type=text)` + "\n" + `x: $null.#Resource.null_resource & {triggers: a: _t}`,
}

// canaryNames are the resources whose attributes hold a canary, or something derived from one.
var canaryNames = []string{"drawn", "trigger", "keyed", "pet", "file", "derived", "fromLease", "echo"}

// canaryPolicies are one that only lets the test provider run, and two that quote all that they are shown.
var canaryPolicies = map[string]string{
	"policy/plain.cue": "permit: provider_paths: true\n",
	"policy/asking.cue": `import "encoding/json"

permit: provider_paths: true
changes: _
for c in changes {require_approval: (c.addr): json.Marshal([c.before, c.after])}
`,
	"policy/denying.cue": `import "encoding/json"

changes: _
for c in changes {error(json.Marshal([c.before, c.after]))}
`,
}
