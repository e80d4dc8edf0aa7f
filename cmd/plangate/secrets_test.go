//go:build linux

package main_test

import (
	"errors"
	"html"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The commands, tools, methods, resources and prompts are those that the program itself lists,
// so a new one fails this test until it is tried. Only --show-sensitive, plan files, backups and exports may
// hold a secret, and once the state is encrypted, no byte of it or of those files does.
func TestNoSecretLeavesThroughAnyToolOrCommand(t *testing.T) {
	t.Parallel()
	t.Run("CUE", func(t *testing.T) { keepSecrets(t, canariesInCUE(t)) })
	t.Run("HCL", func(t *testing.T) { keepSecrets(t, canariesInHCL(t)) })
}

func keepSecrets(t *testing.T, root canaryRoot) {
	t.Parallel()
	maps.Copy(root.files, canaryPolicies)
	key := filepath.Join(newSSHKeys(t, "alice"), "alice")
	e := newEstate(t, root.files, append(root.env, "PLANGATE_IDENTITY="+key)...)
	s := &secretsTrial{witness: newWitness(e), root: root, key: key}
	s.cli("policy set policy/plain.cue", "approvers add alice "+s.key+".pub")
	agent := s.startMCP("MCP on stdio")

	s.cli("apply " + s.planAndApprove(agent.toolClient, object{}))
	canaries := []string{environmentCanary, providerCanary, s.generated()}
	agent.ok("state", object{"addr": s.addr("trigger")}).want(t, "records.0.attributes.triggers.plain", "public",
		"records.0.attributes.triggers.word.$sensitive", "true")
	agent.ok("state", object{"addr": s.addr("pet")}).want(t, "records.0.attributes.id.$sensitive", "true",
		"records.0.attributes.length", "2")
	for _, a := range s.addrs(canaryNames...) {
		agent.ok("state", object{"addr": a})
	}

	agent.ok("state", object{"brief": true})
	agent.ok("schema", object{"type": "test_thing", "brief": true})

	s.makeMistakes(agent.toolClient)
	s.cancelApply(agent.toolClient)
	s.write("password.txt", "edited by hand: "+s.generated())
	s.edit("secrets"+s.root.extension, `"first"`, `"second"`)
	s.askWhatIf(agent.toolClient)
	s.lookAround()
	s.sweep()
	s.readPages()
	s.operate()
	s.handOver()
	s.encrypt(canaries)
	s.visitDoors(agent)
	s.failProviders(agent.toolClient)
	canaries = append(canaries, s.generated())
	s.wantNoneAtRest(canaries)
	s.cli("providers lock", "state mv "+s.addr("trigger")+" "+s.addr("moved"), "state rm "+s.addr("derived"))
	s.cli("state replace-provider hashicorp/null example.com/acme/null")
	s.cli("state replace-provider example.com/acme/null hashicorp/null")
	s.cli("plan --destroy --out destroy.plan", "show destroy.plan", "destroy --auto-approve", "state log",
		"transcript list", "transcript show", "transcript verify")
	for _, path := range []string{"/metrics", "/healthz"} {
		status, page := s.daemon.request(http.MethodGet, path, "", "Authorization", "Bearer "+s.token)
		s.hear(path, string(page))
		if status != http.StatusOK {
			t.Errorf("%s answered %d", path, status)
		}
	}

	s.wantEveryCommandWorked()
	s.wantNoneOf(append(canaries, s.leaseTokens()...))
}

// secretsTrial puts an estate full of canaries through everything, before a witness.
type secretsTrial struct {
	*witness
	root canaryRoot
	// key is the private key of the one approver, which the state is also encrypted for.
	key string
}

// addr returns the address of the resource that the CUE root knows by that name.
func (s *secretsTrial) addr(name string) string {
	return strings.TrimPrefix(s.root.types[name]+"."+name, ".")
}

func (s *secretsTrial) addrs(names ...string) (addrs []string) {
	for _, name := range names {
		addrs = append(addrs, s.addr(name))
	}
	return addrs
}

func (s *secretsTrial) generated() string {
	return strings.TrimSuffix(strings.TrimPrefix(s.run("output", "url", "--raw", "--show-sensitive"),
		"postgres://app:"), "@db")
}

// leaseTokens returns every ephemeral token that the provider has given out.
func (s *secretsTrial) leaseTokens() (tokens []string) {
	for line := range strings.Lines(s.read("world/ledger.jsonl")) {
		if entry := parseObject(s.t, []byte(line)); entry["op"] == "open" {
			tokens = append(tokens, entry.text("value"))
		}
	}
	if len(tokens) == 0 {
		s.t.Fatal("no lease was opened")
	}
	return tokens
}

func (s *secretsTrial) planAndApprove(agent toolClient, arguments object) (id string) {
	id = agent.ok("plan", arguments).text("plan_id")
	s.cli("show "+id+" --full", "approve "+id+" --yes --key "+s.key)
	return id
}

func (s *secretsTrial) makeMistakes(agent toolClient) {
	for _, mistake := range s.root.mistakes {
		agent.call("validate", object{"files": object{"x" + s.root.extension: mistake}})
		agent.call("plan", object{"files": object{"x" + s.root.extension: mistake}})
	}
}

// cancelApply abandons a create that holds a secret.
func (s *secretsTrial) cancelApply(agent toolClient) {
	s.write("slow"+s.root.extension, s.root.slow)
	id := s.planAndApprove(agent, object{"only": s.addrs("slow")})
	txn := agent.ok("apply-saved-plan", object{"plan_id": id, "wait": "1ms"}).text("txn")
	eventually(s.t, "the create starts", func() bool { return s.ledger("wait") > 0 })
	s.cli("cancel " + txn + " --now")
	agent.fails("interrupted", "apply-saved-plan", object{"plan_id": id, "wait": "1h"})
	s.remove("slow" + s.root.extension)
}

// askWhatIf tries the arguments that choose other forms of a result.
func (s *secretsTrial) askWhatIf(agent toolClient) {
	for _, wait := range []string{"0", "1h"} {
		agent.ok("why", object{"addrs": s.addrs(canaryNames...), "wait": wait})
		agent.ok("drift", object{"wait": wait})
	}
	for _, address := range s.addrs(canaryNames...) {
		agent.ok("source", object{"addr": address})
	}
	agent.ok("source", object{"search": "e"})
	edit := object{"path": "secrets" + s.root.extension, "old": `"second"`, "new": `"third"`}
	agent.ok("plan", object{"edits": edit, "dry_run": true})
}

// lookAround reads an estate that has drift and a pending change.
func (s *secretsTrial) lookAround() {
	s.cli("init", "init --provider hashicorp/null", "validate", "fmt", "schema test_thing",
		"reserve "+s.addr("pet"), "state locks", "release", "state unlock --stale",
		"plan", "why "+strings.Join(s.addrs(canaryNames...), " "), "drift --webhook "+s.webhook,
		"drift --due", "output", "output url", "output url --raw",
		"state list", "state show", "plans --all", "doctor", "version", "help plan", "mcp --print-config codex",
		"completion bash", "completion zsh", "completion fish", "completion powershell")
}

// sweep has a daemon of its own report the drift, and stops it before it can read under a later plan.
func (s *secretsTrial) sweep() {
	sweeper := s.startDaemon("the sweeping daemon", "--drift-every", "50ms", "--webhook", s.webhook)
	eventually(s.t, "a sweep posts drift", func() bool {
		return sweeper.metric(s.token, `plangate_drift_sweeps_total{outcome="drift"}`) > 0
	})
	check(s.t, errors.Join(sweeper.server.Process.Signal(syscall.SIGTERM), sweeper.server.Wait()))
}

// operate has policies quote a plan, rejects that plan, and gives the commands that read a file one that holds secrets.
func (s *secretsTrial) operate() {
	s.run("policy", "set", "policy/asking.cue")
	s.write("plan.json", s.run("plan", "--json", "--replace", s.addr("drawn"),
		"--out", "secrets.plan", "--actor", "bot"))
	id := parseObject(s.t, []byte(s.read("plan.json"))).text("plan_id")
	s.cli("policy show", "plan --policy policy/denying.cue", "policy test policy/asking.cue plan.json",
		"policy test policy/denying.cue plan.json",
		"show "+id+" --tofu-json", "show secrets.plan --tofu-json",
		"show "+id, "show "+id+" --markdown", "show "+id+" --mermaid", "reject "+id+" --reason no --key "+s.key,
		"apply "+id)
	s.cli("policy unset", "policy set policy/plain.cue", "approvers remove alice", "approvers add alice "+s.key+".pub",
		"approvers invite bob --public-url http://localhost", "approvers list",
		"token create passing", "token list", "token revoke passing", "state backup secrets.backup --force",
		"state restore secrets.backup --force")
	for _, file := range []string{"password.txt", "secrets.plan", "secrets.backup"} {
		whole := s.read(file)
		s.write("cut/"+file, whole[:len(whole)-1-len(whole)/100])
		s.cli("show cut/"+file, "state restore cut/"+file, "policy test policy/asking.cue "+file,
			"approvers add mistaken "+file)
	}
}

// handOver exports the state, and looks at what importing that file makes of it. The backup then puts all back.
func (s *secretsTrial) handOver() {
	s.cli("state backup before.backup", "state export secrets.tfstate", "state export secrets"+s.root.extension)
	whole := s.read("secrets.tfstate")
	s.write("cut.tfstate", whole[:len(whole)/2])
	s.write("unquoted.tfstate", strings.ReplaceAll(whole, `"`+environmentCanary, environmentCanary))
	s.cli("state import cut.tfstate", "state import unquoted.tfstate", "state import secrets.tfstate",
		"state import secrets.tfstate --force", "state show", "output", "state log", "doctor",
		"state restore before.backup --force")
	for _, file := range []string{"before.backup", "secrets.tfstate", "cut.tfstate", "unquoted.tfstate"} {
		s.remove(file)
	}
}

// readPages reads every review page, while there is drift and a plan that repairs it.
func (s *secretsTrial) readPages() {
	ui := s.startUI("-v")
	s.watch("the review pages", "ui", ui.server)
	get := ui.enter()
	paths := []string{"/plans", "/drift", "/log"}
	for _, path := range regexp.MustCompile(`/plans/plan-\w+`).FindAllString(get("/plans")+get("/log"), -1) {
		paths = append(paths, path, path+"?full")
	}
	for _, path := range paths {
		s.hear(path, html.UnescapeString(get(path)))
	}
	wantContains(s.t, get(paths[3]), "(sensitive value)")
}

func (s *secretsTrial) visitDoors(agent *mcpClient) {
	var tools []string
	for _, client := range []*mcpClient{
		agent, s.startMCP("MCP relayed", "--connect", "unix:"+s.daemon.socket),
		s.overhearMCP("MCP over HTTP", s.daemon.mcpOverHTTP(s.token, "")),
	} {
		tools = s.useMCP(client)
	}

	editor := startRaw(s.t, s.command("serve", "--stdio", "-v"), true)
	s.watch("JSON-RPC on stdio", "serve", editor.server)
	socket := s.overhearStream("JSON-RPC on a socket", dialRaw(s.t, s.daemon.socket))
	socket.ok("identify", object{"actor": "bot"})
	socket.ok("subscribe-plans", object{})
	s.useMethods(socket, "whole/", tools)

	var methods []string
	for _, method := range socket.ok("rpc.discover", object{}).list("methods") {
		methods = append(methods, method.text("name"))
	}
	s.useMethods(socket, "", methods)
	s.useMethods(s.overhearStream("JSON-RPC on stdio", editor), "", methods)
	// Over HTTP a subscription is a request that never ends.
	s.useMethods(s.overhearHTTP("JSON-RPC over HTTP"), "",
		slices.DeleteFunc(methods, func(name string) bool { return name == "subscribe-plans" }))
}

// useMCP uses all that an MCP server lists, and returns the names of its tools.
func (s *secretsTrial) useMCP(client *mcpClient) (tools []string) {
	ctx := s.t.Context()
	session := client.session
	for tool, err := range session.Tools(ctx, nil) {
		check(s.t, err)
		tools = append(tools, tool.Name)
	}
	id := s.useMethods(client.toolClient, "", tools)

	read := func(uri string) {
		result, err := session.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
		check(s.t, err)
		s.hear(uri, object{"result": result}.String())
	}
	for resource, err := range session.Resources(ctx, nil) {
		check(s.t, err)
		read(resource.URI)
	}
	for template, err := range session.ResourceTemplates(ctx, nil) {
		check(s.t, err)
		read(strings.Replace(template.URITemplate, "{plan_id}", id, 1))
	}
	for prompt, err := range session.Prompts(ctx, nil) {
		check(s.t, err)
		result, err := session.GetPrompt(ctx,
			&mcp.GetPromptParams{Name: prompt.Name, Arguments: map[string]string{"goal": "rotate the password"}})
		check(s.t, err)
		s.hear(prompt.Name, object{"result": result}.String())
	}
	return tools
}

// useMethods calls each of the names on a plan that is full of secrets, and then has the provider quote
// them in an error.
// Every call must do its work, so a method that needs arguments has to be given them here.
func (s *secretsTrial) useMethods(door toolClient, prefix string, names []string) (planID string) {
	plan := door.ok(prefix+"plan", object{"replace": s.addrs("pet", "file", "fromLease", "echo")})
	planID = plan.text("plan_id")
	s.hear("approve", s.run("approve", planID, "--yes", "--key", s.key))
	ruling := object{"plan_id": planID, "digest": plan["digest"], "reason": "no"}
	arguments := map[string]object{
		"why": {"addrs": s.addrs(canaryNames...)}, "reserve": {"addrs": s.addrs(canaryNames...)},
		"schema":           {"type": "test_thing"},
		"source":           {"path": "secrets" + s.root.extension},
		"apply-saved-plan": {"plan_id": planID}, "show-plan": {"plan_id": planID, "addr": s.addr("echo")},
		"review": {"plan_id": planID}, "tofu-json": {"plan_id": planID},
	}
	for _, name := range names {
		switch name {
		case "plan":
		case "withdraw":
			unwanted := door.ok(prefix+"plan", object{"replace": s.addrs("pet"), "reserve": "1m", "wait": "1h"})
			door.ok(prefix+"show-plan", object{"plan_id": unwanted["plan_id"], "brief": true})
			door.ok(prefix+name, object{"plan_id": unwanted["plan_id"]})
		case "approve", "reject":
			// The signed ones come from the commands, as the daemon's clients.
			door.call(name, ruling).want(s.t, "kind", "error")
		default:
			door.ok(prefix+name, arguments[name])
		}
	}
	door.ok(prefix+"release", object{})

	s.write("world/faults/echo", "read:echo")
	door.ok(prefix+"drift", object{}).want(s.t, "unread.0.addr", s.addr("echo"))
	door.fails("provider_error", prefix+"plan", object{"refresh": "all"})
	s.write("world/faults/echo", "")
	return planID
}

func (s *secretsTrial) failProviders(agent toolClient) {
	s.write("world/faults/echo", "read:echo")
	s.cli("drift")
	s.edit("secrets"+s.root.extension, `"second"`, `"third"`)
	s.write("world/faults/echo", "update:echo")
	s.write("world/faults/leased", "update:echo")
	id := s.planAndApprove(agent, object{"replace": s.addrs("drawn")})
	agent.fails("provider_error", "apply-saved-plan", object{"plan_id": id})
	s.cli("apply " + id)
	s.write("world/faults/leased", "")
	s.write("world/faults/echo", "update:crash")
	s.cli("apply --auto-approve")
	s.write("world/faults/echo", "")
	s.cli("apply --auto-approve")
}
