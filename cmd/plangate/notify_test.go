//go:build linux

package main_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
)

// inbox reads, one after another, the JSON objects that arrive in a log.
type inbox struct {
	t       *testing.T
	arrived *logs
	read    int
}

func (in *inbox) all() (objects []object) {
	for text := range strings.SplitSeq(strings.ReplaceAll(in.arrived.String(), `}{"event"`, "}\n{\"event\""), "\n") {
		if text != "" {
			objects = append(objects, parseObject(in.t, []byte(text)))
		}
	}
	return objects
}

func (in *inbox) next(pairs ...string) object {
	in.t.Helper()
	eventually(in.t, "one more arrives: "+strings.Join(pairs, " "), func() bool { return len(in.all()) > in.read })
	in.read++
	return in.all()[in.read-1].want(in.t, pairs...)
}

func (in *inbox) wantNoMore() {
	in.t.Helper()
	if rest := in.all()[in.read:]; len(rest) > 0 {
		in.t.Fatalf("these arrived too: %s", rest)
	}
}

func (d *runningDaemon) stop() {
	d.t.Helper()
	check(d.t, d.server.Process.Signal(syscall.SIGTERM))
	check(d.t, d.server.Wait())
}

func TestTwoServersPostEachEventOnce(t *testing.T) {
	t.Parallel()
	webhook, posted := startWebhook(t)
	posts := &inbox{t: t, arrived: posted}
	e := newEstate(t, quickstart(t))
	daemon, origin := e.startReviewDaemon("--notify", webhook+"/hush")
	server := e.command("mcp", "--actor", "bot")
	server.Env = append(server.Env, "PLANGATE_NOTIFY="+webhook+"/hush")
	agent := startMCP(t, server, "")

	id := agent.ok("plan", object{"reason": "<!channel> see\nhttps://other.example/plans"}).text("plan_id")
	page := origin + "/plans/" + id
	posts.next("event", "needs_approval", "plan_id", id, "actor", "bot", "summary.add", "2", "review_url", page,
		"text", id+" by `bot` needs approval: 2 to add, 0 to change, 0 to destroy. "+
			"Reason: `&lt;!channel&gt; see https[:]//other[.]example/plans` "+page)
	agent.fails("approval_required", "apply-saved-plan", object{"plan_id": id})
	e.run("reject", id, "--reason", "not on a Friday", "--actor", "alice")
	posts.next("event", "rejected", "plan_id", id, "actor", "bot", "by", "alice",
		"text", id+" by `bot` was rejected by `alice`. Reason: `not on a Friday` "+page)

	id = agent.ok("plan", nil).text("plan_id")
	page = origin + "/plans/" + id
	e.run("approve", id, "--yes", "--actor", "alice")
	txn := agent.ok("apply-saved-plan", object{"plan_id": id, "wait": "2m"}).text("txn")
	posts.next("event", "needs_approval", "plan_id", id)
	posts.next("event", "approved", "plan_id", id, "by", "alice", "review_url", page)
	posts.next("event", "applied", "txn", txn,
		"text", id+" by `bot` was applied: 2 added, 0 changed, 0 destroyed. "+page)

	e.write("app.conf", "edited by hand")
	agent.ok("drift", nil).want(t, "review_url", origin+"/drift")
	posts.next("event", "drift", "plan_id", "<nil>", "drifted", "[config]", "summary.change", "1",
		"text", "Drift was found in 1 resource: `config`. "+origin+"/drift")
	reportHook, reports := startWebhook(t)
	wantExit(t, e.command("drift", "--webhook", reportHook), 2, "config")
	parseObject(t, []byte(reports.String())).want(t, "drifted.0.addr", "config",
		"text", "Drift was found in 1 resource: `config`. "+origin+"/drift")

	check(t, agent.session.Close())
	daemon.stop()
	posts.wantNoMore()
	if strings.Contains(daemon.logs.String()+e.read(".plangate/state.db"), "hush") {
		t.Error("the log or the state holds the webhook's URL")
	}
}

func TestAnApplyThatEndsWithItsServerIsPosted(t *testing.T) {
	t.Parallel()
	webhook, posted := startWebhook(t)
	posts := &inbox{t: t, arrived: posted}
	e := newThingEstate(t, `web: $test.#Resource.test_thing & {name: "web", faults: ["create:wait"]}`)
	daemon := e.startDaemon("--notify", webhook, "--shutdown-timeout", "1ms")
	agent := daemon.rpcOverHTTP(e.run("token", "create", "bot"))
	id := agent.ok("plan", nil).text("plan_id")
	agent.ok("apply-saved-plan", object{"plan_id": id, "wait": "1ms"}).want(t, "status", "running")
	eventually(t, "the provider is at work", func() bool { return e.ledger("wait") == 1 })
	daemon.stop()
	failed := posts.next("event", "failed", "plan_id", id, "review_url", "<nil>")
	wantContains(t, failed.text("text"), "failed while it was applied, with 0 added", "Reason: `")
	posts.wantNoMore()
}

func TestAWebhookThatHangsHoldsUpNoApply(t *testing.T) {
	t.Parallel()
	reached, released := &logs{}, make(chan struct{})
	webhook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		_, _ = reached.Write([]byte("."))
		<-released
	}))
	defer webhook.Close()
	defer close(released)
	e := newEstate(t, quickstart(t))
	agent := e.startMCP("--notify", webhook.URL)
	plan := agent.ok("plan", nil)
	eventually(t, "the webhook is called", func() bool { return reached.String() != "" })
	approveAndApply(e, agent.toolClient, plan)
}

func TestTheURLToNotifyIsCheckedAndNeverPrinted(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	for words, args := range map[string][]string{
		"begins with http":      {"serve", "--stdio", "--notify", "chat.example/hush"},
		"is empty":              {"mcp", "--notify", ""},
		"give it to the daemon": {"mcp", "--connect", "unix:s", "--notify", "http://127.0.0.1:1/hush"},
		"needs PLANGATE_NOTIFY": {"mcp", "--print-config", "codex", "--notify", "http://127.0.0.1:1/hush"},
	} {
		output, _ := e.command(args...).CombinedOutput()
		if !strings.Contains(string(output), words) || strings.Contains(string(output), "hush") {
			t.Errorf("%v prints: %s", args, output)
		}
	}
}
