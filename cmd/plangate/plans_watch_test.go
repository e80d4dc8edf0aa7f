//go:build linux

package main_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// startWatch starts plans --watch. At the end of the test, an interrupt must end it with success.
func startWatch(t *testing.T, watch *exec.Cmd) (printed, remarks *logs) {
	t.Helper()
	printed, remarks = &logs{}, newLogs(t)
	watch.Args = append(watch.Args, "plans", "--watch")
	watch.Stdout, watch.Stderr = printed, remarks
	check(t, watch.Start())
	t.Cleanup(func() {
		check(t, watch.Process.Signal(syscall.SIGINT))
		check(t, watch.Wait())
	})
	eventually(t, "the watch begins", func() bool { return strings.Contains(remarks.String(), "Watching") })
	return printed, remarks
}

func TestWatchPrintsEachWaitingPlanOnce(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	daemon, origin := e.startReviewDaemon()
	token := e.run("token", "create", "bot")
	agent := daemon.rpcOverHTTP(token)
	first := agent.ok("plan", nil).text("plan_id")

	overHTTP := e.command("--json", "--connect", daemon.url)
	overHTTP.Env = append(overHTTP.Env, "PLANGATE_TOKEN="+token)
	overSocket := e.command("--json", "--connect", "unix:"+daemon.socket)
	var watches []*inbox
	for _, watch := range []*exec.Cmd{e.command("--json"), overSocket, overHTTP} {
		printed, _ := startWatch(t, watch)
		watches = append(watches, &inbox{t: t, arrived: printed})
	}
	text, _ := startWatch(t, e.command())
	expect := func(id string) {
		t.Helper()
		for _, watch := range watches {
			watch.next("plan_id", id, "status", "needs_approval", "review_url", origin+"/plans/"+id)
		}
	}
	expect(first)
	e.run("approve", first, "--yes")
	second := agent.ok("plan", object{"reason": "one\x1b[2K\ntwo"}).text("plan_id")
	expect(second)
	// plans lists a person's own plan too, since an agent that is handed it must wait.
	expect(parseObject(t, []byte(e.run("plan", "--json"))).text("plan_id"))
	eventually(t, "the plan is printed as text", func() bool { return strings.Contains(text.String(), second) })
	wantContains(t, text.String(), second+" by bot: 2 to add, 0 to change, 0 to destroy\n"+
		`  Reason: one\u001b[2K\ntwo`+"\n  Review: "+origin+"/plans/"+second+"\n")
}

func TestWatchOutlastsARestartOfTheDaemon(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	daemon := e.startDaemon()
	agent := e.startMCP()
	printed, remarks := startWatch(t, e.command("--json", "--connect", "unix:"+daemon.socket))
	watch := &inbox{t: t, arrived: printed}
	watch.next("plan_id", agent.ok("plan", nil).text("plan_id"))

	daemon.stop()
	eventually(t, "the daemon is missed", func() bool { return strings.Contains(remarks.String(), "Trying again") })
	wantExit(t, e.command("plans", "--watch", "--connect", "unix:"+daemon.socket), 1, "no answer from the daemon")
	meanwhile := agent.ok("plan", nil).text("plan_id")
	startDaemon(t, e.command("serve"), daemon.socket)
	watch.next("plan_id", meanwhile)
}

func TestAWatchThatNobodyReadsEnds(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	e.run("plan")
	reader, writer, err := os.Pipe()
	check(t, err)
	defer writer.Close()
	check(t, reader.Close())
	watch := e.command("plans", "--watch")
	watch.Stdout = writer
	check(t, watch.Run())
}
