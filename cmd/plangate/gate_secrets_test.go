//go:build linux

package main_test

import (
	"crypto/md5"  //nolint:gosec // Providers make these digests.
	"crypto/sha1" //nolint:gosec // Likewise.
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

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

// witness keeps everything that plangate says, by where it said it.
type witness struct {
	*estate
	client *mcpClient
	said   map[string]string
}

func (w *witness) tool(name string, arguments object) object {
	result := w.client.call(name, arguments)
	w.said[fmt.Sprint(len(w.said), " ", name, " ", arguments)] = result.String()
	return result
}

// cli runs a command verbosely, as text and as JSON.
func (w *witness) cli(args ...string) {
	for _, flag := range []string{"-v", "--json"} {
		output, _ := w.command(append(args, flag)...).CombinedOutput() // Failures are wanted too.
		w.said[fmt.Sprint(len(w.said), " ", args, " ", flag)] = string(output)
	}
}

func (w *witness) planAndApply(arguments object) object {
	id := w.tool("plan", arguments).text("plan_id")
	w.tool("show-plan", object{"plan_id": id, "addr": "echo"})
	w.cli("show", id, "--full")
	w.cli("approve", id, "--yes")
	return w.tool("apply-saved-plan", object{"plan_id": id})
}

func (w *witness) lookAround(webhook string) {
	everything := []string{"drawn", "trigger", "keyed", "pet", "file", "derived", "fromLease", "echo"}
	w.tool("why", object{"addrs": everything})
	for _, name := range []string{"validate", "drift", "state", "log", "locks", "list-plans", "source"} {
		w.tool(name, object{})
	}
	w.tool("reserve", object{"addrs": everything})
	w.tool("release", object{})
	w.tool("schema", object{"type": "test_thing"})
	for _, command := range []string{
		"init", "validate", "fmt --check", "schema test_thing", "reserve pet", "state locks", "release", "plans --all",
		"state unlock --stale", "policy show", "approvers list", "token list", "transcript verify",
	} {
		w.cli(strings.Fields(command)...)
	}
	for _, a := range everything {
		w.tool("state", object{"addr": a})
	}
	for _, command := range []string{"plan", "why pet echo keyed", "drift --webhook " + webhook, "output", "state list", "state show pet", "state show keyed", "state log", "plans --all"} {
		w.cli(strings.Fields(command)...)
	}
}

func (w *witness) generated() string {
	return strings.TrimSuffix(strings.TrimPrefix(w.run("output", "url", "--raw", "--show-sensitive"), "postgres://app:"), "@db")
}

// leaseToken returns the ephemeral token that last reached the provider, as a write-only password.
func (w *witness) leaseToken() string {
	id := w.client.ok("state", object{"addr": "fromLease"}).text("records.0.attributes.id")
	return parseObject(w.t, []byte(w.read("world/objects/"+id+".json"))).text("password")
}

func echoesOf(secret string) []string {
	data := []byte(secret)
	echoes := []string{secret[:12], strings.ToUpper(secret), hex.EncodeToString(data), base64.RawStdEncoding.EncodeToString(data)}
	a, b, c := md5.Sum(data), sha1.Sum(data), sha256.Sum256(data) //nolint:gosec // See the imports.
	for _, digest := range [][]byte{a[:], b[:], c[:]} {
		echoes = append(echoes, hex.EncodeToString(digest), base64.RawStdEncoding.EncodeToString(digest))
	}
	return echoes
}

func TestNoSecretLeavesThroughAnyToolOrCommand(t *testing.T) {
	t.Parallel()
	posted := &logs{}
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(posted, r.Body) }))
	defer webhook.Close()
	e := newEstate(t, map[string]string{"main.cue": fmt.Sprintf(canaryProviders, enginetest.TestProvider(t)), "secrets.cue": canaryResources},
		"PLANGATE_PLUGIN_DIR="+enginetest.PluginDir(t), "CANARY="+environmentCanary, "CLOUD_KEY="+providerCanary)
	e.setPolicy("permit: provider_paths: true")
	w := &witness{estate: e, client: e.startMCP("-v"), said: map[string]string{}}

	w.planAndApply(object{}).want(t, "status", "applied")
	canaries := []string{environmentCanary, providerCanary, w.generated(), w.leaseToken()}
	w.tool("state", object{"addr": "trigger"}).want(t, "records.0.attributes.triggers.plain", "public", "records.0.attributes.triggers.word.$sensitive", "true")
	w.tool("state", object{"addr": "pet"}).want(t, "records.0.attributes.id.$sensitive", "true", "records.0.attributes.length", "2")

	for _, mistake := range canaryMistakes {
		if !strings.Contains(mistake, "package estate") {
			mistake = "package estate\n" + mistake
		}
		w.tool("validate", object{"files": object{"x.cue": mistake}})
		w.tool("plan", object{"files": object{"x.cue": mistake}})
	}

	e.write("password.txt", "edited by hand: "+canaries[2])
	e.edit("secrets.cue", `"first"`, `"second"`)
	w.lookAround(webhook.URL)
	e.write("world/faults/echo", "read:echo")
	w.tool("drift", object{}).want(t, "name", "provider_error")
	w.cli("drift")
	e.write("world/faults/echo", "update:echo")
	e.write("world/faults/leased", "update:echo")
	w.planAndApply(object{"replace": []string{"drawn"}}).want(t, "name", "provider_error")
	e.write("world/faults/leased", "")
	e.write("world/faults/echo", "update:crash")
	w.cli("apply", "--auto-approve")
	e.write("world/faults/echo", "")
	w.cli("apply", "--auto-approve")
	canaries = append(canaries, w.generated(), w.leaseToken())
	w.cli("plan", "--destroy", "--out", "destroy.plan")
	w.cli("show", "destroy.plan")
	w.cli("destroy", "--auto-approve")
	w.cli("state", "log")
	w.cli("transcript", "show")
	w.cli("doctor")

	w.said["webhook"], w.said["progress"], w.said["log"] = posted.String(), w.client.progress.String(), w.client.server.Stderr.(*logs).String()
	for _, channel := range []string{"webhook", "progress", "log"} {
		if w.said[channel] == "" {
			t.Errorf("the %s said nothing, so it was not tested", channel)
		}
	}
	for where, text := range w.said {
		for _, canary := range canaries {
			for _, echo := range echoesOf(canary) {
				if at := strings.Index(text, echo); at >= 0 {
					t.Errorf("%.250s\nshows %s as %s in: %s", where, canary, echo, text[max(0, at-150):at+len(echo)])
					break
				}
			}
		}
	}
}
