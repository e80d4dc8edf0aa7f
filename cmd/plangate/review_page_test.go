//go:build linux

package main_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

const needsApproval = "permit: provider_paths: true\n"

const reviewedThings = `
first: $test.#Resource.test_thing & {name: "first"}
slow: $test.#Resource.test_thing & {name: "slow", value: first.id, faults: ["create:wait"]}
a: $test.#Resource.test_thing & {name: "a", value: "one"}
b: $test.#Resource.test_thing & {name: "b", value: "one"}
`

// reviewing is a daemon with review pages, an agent, and a browser in which alice has enrolled.
type reviewing struct {
	*estate
	daemon             *runningDaemon
	origin, invitation string
	agent              toolClient
	alice              *browser
}

func startReviewing(t *testing.T) *reviewing {
	t.Helper()
	r := &reviewing{estate: newThingEstate(t, reviewedThings)}
	r.setPolicy(needsApproval)
	r.daemon, r.origin = r.startReviewDaemon()
	r.agent = dialRaw(t, r.daemon.socket).tools()
	r.alice = startBrowser(t)
	r.invitation = r.alice.enrol(r.estate, "alice")
	return r
}

// openPlan has the agent plan one address, and shows that plan to alice.
func (r *reviewing) openPlan(only, reason string) (id string) {
	r.t.Helper()
	id = r.agent.ok("plan", object{"only": []string{only}, "reason": reason}).text("plan_id")
	r.alice.open(r.origin + "/plans/" + id)
	r.alice.sees(id, "Needs approval")
	return id
}

func (r *reviewing) wantStatus(id, status string) object {
	r.t.Helper()
	return r.agent.ok("show-plan", object{"plan_id": id}).want(r.t, "status", status)
}

func TestAnApproverSignsInApprovesWatchesAndRejects(t *testing.T) {
	t.Parallel()
	r := startReviewing(t)
	alice := r.alice
	wantContains(t, r.run("approvers", "list"), "alice", "passkey at "+r.origin)

	alice.sees("Nothing is waiting")
	id := r.agent.ok("plan", object{"only": []string{"slow"}, "reason": "Add the slow thing"}).text("plan_id")
	alice.sees("Add the slow thing", "2 to add") // The list is live.

	alice.press("signOut")
	alice.sees("Sign in to plangate")
	alice.open(r.origin + "/plans/" + id)
	if text := alice.sees("Sign in to plangate"); strings.Contains(text, "slow") {
		t.Errorf("a stranger sees:\n%s", text)
	}
	alice.press("signIn")
	alice.sees("Add the slow thing", "Held for approval because", "first", "Blast radius")

	alice.press("approve")
	alice.sees("Approved.", "Waiting for")
	r.wantStatus(id, "ready").want(t, "approvals.0.actor", "alice", "approvals.0.signed", "true")
	r.agent.ok("apply-saved-plan", object{"plan_id": id, "wait": "1ms"})
	alice.sees("Applying.", "1 of 2 done")
	r.write("world/gates/slow", "")
	alice.sees("Applied.", "2 of 2 done")

	id = r.openPlan("a", "Add a")
	alice.press("openRejection")
	alice.press("reject")
	alice.sees("A rejection needs a reason")
	alice.do(chromedp.SendKeys(chromedp.CSS("#reason"), "Not before Friday"))
	alice.press("reject")
	alice.sees("Rejected by alice", "Not before Friday")
	r.wantStatus(id, "rejected").want(t, "rejection.actor", "alice", "rejection.reason", "Not before Friday")

	alice.open(r.origin + "/log")
	alice.sees("Add the slow thing", "2 added", "Applied")
	r.run("transcript", "verify")
}

// signShownPlan leaves in decision an approval of the open page's plan, signed and not yet sent.
const signShownPlan = `
	const {post} = await import("/assets/server.js");
	const {sign} = await import("/assets/passkeys.js");
	const ruling = JSON.parse(document.getElementById("standing").dataset.shown);
	const decision = await post("/rulings/begin", {ruling});
	decision.ruling.signature = JSON.stringify(await sign(decision.challenge));
`

func TestTheReviewPagesRefuse(t *testing.T) {
	t.Parallel()
	r := startReviewing(t)
	// They share one browser, and some build on those before.
	for _, refusal := range []struct {
		name string
		try  func(*reviewing)
	}{
		{"a used, expired or withdrawn invitation", refusedInvitations},
		{"a stranger, a token and another site", refusedStrangers},
		{"what was signed for something else", refusedSignatures},
		{"markup in every field", markupStaysText},
		{"a plan or policy that moved on while the page was open", refusedAfterChanges},
		{"one person with two keys, and a removed approver", refusedPeople},
	} {
		t.Log(refusal.name)
		refusal.try(r)
	}
}

func refusedInvitations(r *reviewing) {
	invite := func(args ...string) string {
		link, _, _ := strings.Cut(r.run(append([]string{"approvers", "invite", "bob"}, args...)...), "\n")
		return link
	}
	r.alice.open(r.invitation)
	r.alice.sees("This invitation has been used")
	r.alice.open(invite("--ttl", "1ms"))
	r.alice.sees("This invitation expired at")
	r.alice.open(invite())
	r.alice.sees("as bob")
	r.run("approvers", "remove", "bob")
	r.alice.press("enrol")
	r.alice.sees("was withdrawn")
	wantExit(r.t, r.command("approvers", "invite", "Alice"), 1, "alice is already an approver")
}

func refusedStrangers(r *reviewing) {
	id := r.openPlan("a", "Add a")
	token := strings.Fields(r.run("token", "create", "bot"))[0]
	for _, path := range []string{"/plans", "/plans/" + id, "/plans/plan-0", "/drift", "/log", "/live/plans/" + id} {
		status, page := r.daemon.request(http.MethodGet, path, "", "Authorization", "Bearer "+token)
		if status != http.StatusUnauthorized || strings.Contains(string(page), id) {
			r.t.Errorf("a token opens %s: %d %s", path, status, page)
		}
	}
	for _, path := range []string{"/rulings", "/rulings/begin", "/sign-out"} {
		status, _ := r.daemon.request(http.MethodPost, path, "{}", "Authorization", "Bearer "+token)
		if status != http.StatusUnauthorized {
			r.t.Errorf("a token posts to %s: %d", path, status)
		}
	}
	for _, path := range []string{"/rulings", "/sign-in/begin", "/enrol"} {
		status, _ := r.daemon.request(http.MethodPost, path, "{}", "Sec-Fetch-Site", "same-site")
		if status != http.StatusForbidden {
			r.t.Errorf("another site posts to %s: %d", path, status)
		}
	}
	// A sign-in is good once.
	wantContains(r.t, r.alice.script(`
		const {post, openSession} = await import("/assets/server.js");
		const {sign} = await import("/assets/passkeys.js");
		const {nonce, challenge} = await post("/sign-in/begin");
		const proof = {secret: nonce, credential: await sign(challenge)};
		await openSession("/sign-in", proof);
		await openSession("/sign-in", proof);`), "has been used")
	// The cookie alone changes nothing.
	r.alice.script(`localStorage.clear()`)
	r.alice.press("approve")
	r.alice.press("signIn")
	r.alice.sees(id)
	r.wantStatus(id, "needs_approval")
}

func refusedSignatures(r *reviewing) {
	other := r.agent.ok("plan", object{"only": []string{"b"}})
	id := r.openPlan("a", "Add a")
	for edit, want := range map[string]string{
		fmt.Sprintf(`Object.assign(decision.ruling, {plan_id: %q, digest: %q})`,
			other["plan_id"], other["digest"]): "signed something else",
		fmt.Sprintf(`decision.ruling.plan_id = %q`, other["plan_id"]): "is for another plan",
		`decision.ruling.expires_at = "2999-01-01T00:00:00Z"`:         "signed something else",
		`decision.reject = true; decision.ruling.reason = "no"`:       "signed something else",
		`delete decision.ruling.signature`:                            "must be signed",
	} {
		wantContains(r.t, r.alice.script(`%s; %s; await post("/rulings", decision)`, signShownPlan, edit), want)
	}
	r.alice.skipVerification(true)
	r.alice.press("approve")
	r.alice.sees("The passkey's signature is not valid")
	r.alice.skipVerification(false)
	r.wantStatus(id, "needs_approval")
	r.wantStatus(other.text("plan_id"), "needs_approval")
}

func markupStaysText(r *reviewing) {
	const markup = `'></title></textarea></svg><img id=injected src=x onerror=alert(1)><script>alert(1)</script>`
	agent := dialRaw(r.t, r.daemon.socket).tools()
	agent.ok("identify", object{"actor": "<b>bot</b>"})
	source := fmt.Sprintf(`package estate
// %[1]s
%[2]q: $test.#Resource.test_thing & {name: "marked", value: "\u202e" + %[2]q}
`, markup, markup)
	id := agent.ok("plan", object{
		"files": object{"<u>.cue": source}, "reason": markup, "only": []string{fmt.Sprintf("%q", markup)},
	}).text("plan_id")
	wantInert := func(parts ...string) {
		r.t.Helper()
		text := r.alice.sees(append(parts, markup, "<b>bot</b>")...)
		found := r.alice.script(`return document.querySelectorAll("#injected, u, body script, strong b").length`)
		if found != "0" || strings.ContainsRune(text, '\u202e') {
			r.t.Errorf("%s elements were injected:\n%s", found, text)
		}
	}
	r.alice.open(r.origin + "/plans")
	wantInert()
	r.alice.open(r.origin + "/plans/" + id)
	wantInert("<u>.cue", `\u202e`)
	r.alice.press("openRejection")
	r.alice.do(chromedp.SendKeys(chromedp.CSS("#reason"), markup))
	r.alice.press("reject")
	wantInert("Rejected by alice")
	agent.fails("approval_required", "apply-saved-plan", object{"plan_id": id})
	r.alice.open(r.origin + "/log")
	wantInert()
	// Even markup that got in would not run.
	ran := r.alice.script(`
		const script = document.createElement("script");
		script.textContent = "window.ran = true";
		document.body.append(script);
		return window.ran`)
	wantContains(r.t, ran, "undefined")
}

func refusedAfterChanges(r *reviewing) {
	id := r.openPlan("a", "Add a")
	r.setPolicy(needsApproval + "min_approvals: 1")
	r.alice.press("approve")
	r.alice.sees("the policies have changed since it was given")
	r.wantStatus(id, "needs_approval")

	r.alice.script(`%s; window.late = () => post("/rulings", decision)`, signShownPlan)
	r.run("apply", "--auto-approve", "--only", "a")
	r.alice.sees("This plan is stale")
	wantContains(r.t, r.alice.script(`await late()`), " is stale. Ask its author")
}

func refusedPeople(r *reviewing) {
	r.setPolicy(needsApproval + "min_approvals: 2")
	id := r.openPlan("b", "Add b")
	r.alice.press("approve")
	r.alice.sees("1 of 2 approvals")

	key := filepath.Join(newSSHKeys(r.t, "alice"), "alice")
	r.run("approvers", "add", "alice", key+".pub")
	r.run("approve", id, "--yes", "--key", key)
	r.wantStatus(id, "needs_approval")

	approveAs := func(name string) {
		r.alice.plugInAuthenticator()
		r.alice.enrol(r.estate, name)
		r.alice.open(r.origin + "/plans/" + id)
		r.alice.script(`%s; await post("/rulings", decision)`, signShownPlan)
	}
	approveAs("alice")
	r.wantStatus(id, "needs_approval")
	approveAs("bob")
	r.wantStatus(id, "ready")

	r.run("approvers", "remove", "bob")
	refusal := r.agent.fails("approval_required", "apply-saved-plan", object{"plan_id": id})
	wantContains(r.t, refusal.text("message"), "the passkey is not that of a listed approver")
	r.alice.open(r.origin + "/plans")
	r.alice.press("signIn")
	r.alice.sees("The passkey is not that of a listed approver")
}

func TestUINeedsNoSetUp(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	agent := e.startMCP()
	id := agent.ok("plan", object{"reason": "First run"}).text("plan_id")
	ui := e.startUI("--actor", "olga")
	b := startBrowser(t)
	b.open(ui.origin + "/plans")
	b.sees("Open the link that plangate ui printed")
	b.open(ui.link)
	b.sees("First run", "olga")

	b.open(ui.origin + "/plans/" + id)
	b.press("approve")
	b.sees("Approved.", "unsigned")
	agent.ok("apply-saved-plan", object{"plan_id": id, "wait": "2m"}).want(t, "status", "applied")
	b.sees("Applied.")

	b.open(ui.origin + "/drift")
	b.sees("No drift is known")
	e.edit("app.conf", "8080", "9999")
	agent.ok("drift", object{})
	b.open(ui.origin + "/drift")
	b.sees("config", "8080", "9999")

	// Once an approver is listed, the page signs too.
	b.enrol(e, "olga")
	id = agent.ok("plan", object{}).text("plan_id")
	b.open(ui.origin + "/plans/" + id)
	b.press("approve")
	b.sees("Approved.", ", signed")

	b.script(`await (await import("/assets/server.js")).post("/sign-out")`)
	b.open(ui.link)
	b.sees("This link has been used")
}
