package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	waiting = "needs_approval"
	// listings is how often a list is asked for. The median is shown.
	listings = 51
)

// measureListing times the first page of the plans that wait for approval: with one waiting for every tenth
// resource, and then for each. With no policy, every plan of a tool waits.
func (t *trial) measureListing(ctx context.Context) error {
	r := t.cueRootFor(listMany)
	if r == nil {
		return nil
	}
	most := 2 * len(t.estate)
	client, _, err := t.startServer(ctx, r, "--max-stored-plans", strconv.Itoa(most))
	if err != nil {
		return err
	}
	defer client.Close()
	stored := 0
	for _, stage := range []struct {
		work  work
		plans int
	}{{listFew, most / 10}, {listMany, most}} {
		for ; stored < stage.plans; stored++ {
			if err := storePlan(ctx, client, stored); err != nil {
				return err
			}
		}
		if err := checkWaiting(ctx, client, stored); err != nil {
			return err
		}
		took, err := timeListing(ctx, client)
		if err != nil {
			return err
		}
		t.record(stage.work, inCUE, sample{time: took}, "")
	}
	return nil
}

// storePlan plans to create one resource: n0, then f0, then n1, and so on.
func storePlan(ctx context.Context, client *mcp.ClientSession, k int) error {
	address := fmt.Sprintf("%c%d", "nf"[k%2], k/2)
	_, _, err := call(ctx, client, "plan", map[string]any{"only": []string{address}, "reason": "Create " + address})
	return err
}

// checkWaiting counts the plans on every page.
func checkWaiting(ctx context.Context, client *mcp.ClientSession, want int) error {
	got := 0
	arguments := map[string]any{"status": waiting}
	for more := true; more; {
		p, _, err := call(ctx, client, "list-plans", arguments)
		if err != nil {
			return err
		}
		got += len(p.Plans)
		arguments["cursor"] = p.Cursor
		more = p.Cursor != ""
	}
	if got != want {
		return fmt.Errorf("%d plans wait for approval, not %d", got, want)
	}
	return nil
}

func timeListing(ctx context.Context, client *mcp.ClientSession) (time.Duration, error) {
	var all []time.Duration
	for range listings {
		_, took, err := call(ctx, client, "list-plans", map[string]any{"status": waiting})
		if err != nil {
			return 0, err
		}
		all = append(all, took)
	}
	return median(all), nil
}
