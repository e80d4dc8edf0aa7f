package main

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// startServer runs plangate mcp in a root, and returns its client and its process id.
func (t *trial) startServer(ctx context.Context, r *root, flags ...string) (*mcp.ClientSession, int, error) {
	server := t.plangate(ctx, r, append([]string{"mcp"}, flags...)...)
	transport := &mcp.CommandTransport{Command: server}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, 0, err
	}
	return client, server.Process.Pid, nil
}

// page is the part of a plan, or of a tool's result, that the benchmark reads.
type page struct {
	PlanID  string `json:"plan_id"`
	Status  string `json:"status"`
	Cursor  string `json:"next_cursor"`
	Changes []struct {
		Addr   string `json:"addr"`
		Action string `json:"action"`
	} `json:"changes"`
	Plans []struct{} `json:"plans"`
}

// changes lists the page's changes as they are compared with OpenTofu's, such as "replace n12".
func (p page) changes() []string {
	var changes []string
	for _, c := range p.Changes {
		changes = append(changes, c.Action+" "+pairName(c.Addr))
	}
	return changes
}

var pairPattern = regexp.MustCompile(`([nf])[.\["s]*(\d+)["\]]*$`)

// pairName reduces either tool's address to n12 or f12.
func pairName(address string) string {
	if match := pairPattern.FindStringSubmatch(address); match != nil {
		return match[1] + match[2]
	}
	return address
}

func call(
	ctx context.Context, client *mcp.ClientSession, tool string, arguments map[string]any,
) (page, time.Duration, error) {
	started := time.Now()
	result, err := client.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	took := time.Since(started)
	if err != nil {
		return page{}, 0, err
	}
	var p page
	text, ok := result.Content[0].(*mcp.TextContent)
	if !ok || result.IsError {
		return p, 0, fmt.Errorf("%s failed: %v", tool, result.Content[0])
	}
	return p, took, json.Unmarshal([]byte(text.Text), &p)
}

// planAndApply plans the root as it is, which must have changes, and applies that. The changes are sorted.
func planAndApply(
	ctx context.Context, client *mcp.ClientSession,
) (changes []string, planning, applying time.Duration, err error) {
	p, planning, err := call(ctx, client, "plan", map[string]any{})
	id := p.PlanID
	for err == nil {
		changes = append(changes, p.changes()...)
		if p.Cursor == "" {
			break
		}
		p, _, err = call(ctx, client, "show-plan", map[string]any{"plan_id": id, "cursor": p.Cursor})
	}
	if err == nil {
		p, applying, err = call(ctx, client, "apply-saved-plan", map[string]any{"plan_id": id, "wait": "10m"})
	}
	if err == nil && p.Status != "applied" {
		err = fmt.Errorf("the apply of %d changes ended as %s", len(changes), p.Status)
	}
	slices.Sort(changes)
	return changes, planning, applying, err
}
