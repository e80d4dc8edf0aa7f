package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	binary := flag.String("plangate", "", "use this binary, and do not build one")
	flag.Parse()
	if err := run(context.Background(), *binary); err != nil {
		fmt.Fprintln(os.Stderr, "agent:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, binary string) error {
	scratch, err := os.MkdirTemp("", "plangate-agent-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	root, err := newRoot(ctx, scratch, binary)
	if err != nil {
		return err
	}
	agent, err := connect(ctx, root.command(ctx, "mcp"))
	if err != nil {
		return err
	}
	defer agent.Close()

	s := story{agent: agent, root: root}
	for i, step := range []struct {
		title string
		run   func(context.Context) error
	}{
		{"The agent reserves what it will change", s.reserve},
		{"It plans", s.plan},
		{"It asks why config changes", s.why},
		{"It tries to apply, and is refused", s.applyTooEarly},
		{"A human reads the plan and approves it", s.approve},
		{"The agent applies the plan", s.apply},
		{"Somebody deletes the file, and the agent finds the drift", s.drift},
	} {
		fmt.Printf("\n%d. %s\n", i+1, step.title)
		if err := step.run(ctx); err != nil {
			return err
		}
	}
	fmt.Println("\nDone. The next plan would put the file back.")
	return nil
}

// story holds what one step leaves for the next.
type story struct {
	agent  *agent
	root   *root
	planID string
}

// say prints indented lines.
func say(format string, args ...any) {
	for line := range strings.Lines(strings.TrimSpace(fmt.Sprintf(format, args...))) {
		fmt.Println(strings.TrimRight("   "+line, " \n"))
	}
}

func (s *story) reserve(ctx context.Context) error {
	var reservation struct {
		Addrs        []string
		Actor, Until string
	}
	request := arguments{"addrs": []string{"release", "config"}, "reason": "first deployment"}
	if err := s.agent.call(ctx, "reserve", request, &reservation); err != nil {
		return err
	}
	say("%s holds %s until %s", reservation.Actor, strings.Join(reservation.Addrs, " and "), reservation.Until)
	return nil
}

func (s *story) plan(ctx context.Context) error {
	var plan struct {
		PlanID       string `json:"plan_id"`
		Status, Next string
		Changes      []struct{ Addr, Action string }
	}
	if err := s.agent.call(ctx, "plan", arguments{"reason": "first deployment"}, &plan); err != nil {
		return err
	}
	for _, change := range plan.Changes {
		say("%s: %s", change.Addr, change.Action)
	}
	say("%s: %s. %s", plan.PlanID, plan.Status, plan.Next)
	s.planID = plan.PlanID
	return nil
}

func (s *story) why(ctx context.Context) error {
	var result struct {
		Answers []struct {
			Addr, Action string
			Reasons      []string
			Cause        []struct {
				Addr, File string
				Line       int
			}
		}
	}
	if err := s.agent.call(ctx, "why", arguments{"addrs": []string{"config"}}, &result); err != nil {
		return err
	}
	for _, answer := range result.Answers {
		say("%s: %s (%s)", answer.Addr, answer.Action, strings.Join(answer.Reasons, "; "))
		for _, link := range answer.Cause {
			say("cause: %s at %s:%d", link.Addr, link.File, link.Line)
		}
	}
	return nil
}

func (s *story) applyTooEarly(ctx context.Context) error {
	err := s.agent.call(ctx, "apply-saved-plan", arguments{"plan_id": s.planID}, &struct{}{})
	if refusal, ok := errors.AsType[*toolError](err); ok && refusal.Name == "approval_required" {
		say("%v\n%s", refusal, refusal.Next)
		return nil
	}
	return errors.Join(errors.New("the plan was not held for approval"), err)
}

func (s *story) approve(ctx context.Context) error {
	say("$ plangate approve %s --yes", s.planID)
	output, err := s.root.command(ctx, "approve", s.planID, "--yes").CombinedOutput()
	say("%s", output)
	return err
}

func (s *story) apply(ctx context.Context) error {
	var result struct {
		Txn, Status string
		Added       int
	}
	// An apply that outlasts the call goes on, and the same call collects its result.
	for result.Status != "applied" {
		if err := s.agent.call(ctx, "apply-saved-plan", arguments{"plan_id": s.planID}, &result); err != nil {
			return err
		}
	}
	text, err := os.ReadFile(filepath.Join(s.root.dir, "app.conf"))
	say("%s: %s, %d added. app.conf now holds:\n%s", result.Txn, result.Status, result.Added, text)
	return err
}

func (s *story) drift(ctx context.Context) error {
	say("$ rm app.conf")
	if err := os.Remove(filepath.Join(s.root.dir, "app.conf")); err != nil {
		return err
	}
	var report struct {
		Drifted []struct {
			Addr    string
			Reasons []string
		}
	}
	if err := s.agent.call(ctx, "drift", arguments{}, &report); err != nil {
		return err
	}
	if len(report.Drifted) == 0 {
		return errors.New("the deleted file was not noticed")
	}
	for _, drifted := range report.Drifted {
		say("%s drifted: %s", drifted.Addr, strings.Join(drifted.Reasons, "; "))
	}
	return nil
}
