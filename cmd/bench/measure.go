package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// trial is one shape being measured.
type trial struct {
	settings
	shape          shape
	estate         estate
	cueDir, hclDir string
	// copyDir holds the same files as hclDir, for plangate.
	copyDir string
	env     []string
	// The highest memory that each tool reached in any row.
	ourPeak, theirPeak int64
}

func measure(ctx context.Context, s settings, sh shape) error {
	t := &trial{settings: s, shape: sh, estate: slices.Repeat(estate{firstMax}, s.resources/2)}
	if err := t.prepare(ctx); err != nil {
		return err
	}
	fmt.Println("| Work | plangate | OpenTofu | Ratio | Memory, plangate | Memory, OpenTofu |")
	fmt.Println("|---|---|---|---|---|---|")
	// Both tools exit with 2 where they find changes or drift, which fails the row.
	rows := []struct{ work, ours, theirs string }{
		{"First plan and apply", "apply -auto-approve", "apply -auto-approve"},
		{"Cold plan, no change", "plan -detailed-exitcode", "plan -refresh=false -detailed-exitcode"},
		{"Drift over everything", "drift", "plan -refresh-only -detailed-exitcode"},
	}
	if t.warm {
		rows = rows[:1]
	}
	theirs := make([]sample, len(rows))
	for i, row := range rows {
		var err error
		if t.peer {
			theirs[i], err = t.tofu(ctx, strings.Fields(row.theirs)...)
			if err != nil {
				return err
			}
		}
		for _, r := range t.roots() {
			ours, err := timed(t.plangateIn(ctx, r, strings.Fields(row.ours)...))
			if err != nil {
				return err
			}
			t.print(row.work+r.suffix, ours, theirs[i])
		}
	}
	if err := t.checkEstates(ctx); err != nil {
		return err
	}
	if t.hcl && t.peer && !t.warm {
		if err := t.measureImport(ctx, theirs[1], theirs[2]); err != nil {
			return err
		}
	}
	if err := t.measureEdits(ctx); err != nil {
		return err
	}
	if t.encryption && t.cue {
		if err := t.measureEncryption(ctx); err != nil {
			return err
		}
	}
	t.print("Peak memory", sample{memory: t.ourPeak}, sample{memory: t.theirPeak})
	if !t.trouble || !t.cue {
		return nil
	}
	return t.measureTrouble(ctx)
}

// checkRecords makes sure that a root's state holds the whole estate.
func (t *trial) checkRecords(ctx context.Context, r root) error {
	want := 2 * len(t.estate)
	output, err := t.plangateIn(ctx, r, "state", "list", "--json").Output()
	if err != nil {
		return fmt.Errorf("listing plangate's records: %w", err)
	}
	var state struct {
		Records []struct{} `json:"records"`
	}
	if err := json.Unmarshal(output, &state); err != nil {
		return err
	}
	if len(state.Records) != want {
		return fmt.Errorf("plangate created %d resources, not %d", len(state.Records), want)
	}
	return nil
}

// checkEstates makes sure that each tool has created the whole estate.
func (t *trial) checkEstates(ctx context.Context) error {
	for _, r := range t.roots() {
		if err := t.checkRecords(ctx, r); err != nil {
			return err
		}
	}
	if !t.peer {
		return nil
	}
	want := 2 * len(t.estate)
	output, err := t.tofuCommand(ctx, "state", "list").Output()
	if err != nil {
		return fmt.Errorf("listing OpenTofu's resources: %w", err)
	}
	if got := len(strings.Fields(string(output))); got != want {
		return fmt.Errorf("OpenTofu created %d resources, not %d", got, want)
	}
	return nil
}

func (t *trial) prepare(ctx context.Context) error {
	dir := filepath.Join(t.work, t.shape.name)
	plugins := filepath.Join(t.tools, "plugins")
	t.cueDir = filepath.Join(dir, "cue")
	t.hclDir = filepath.Join(dir, "hcl")
	t.copyDir = filepath.Join(dir, "copy")
	t.env = append(os.Environ(), "TF_LOG_SDK=off", "TF_CLI_CONFIG_FILE="+filepath.Join(dir, "tofurc"),
		"PLANGATE_PLUGIN_DIR="+plugins, "PLANGATE_HOME="+filepath.Join(t.work, "home"), "PLANGATE_STATE=")
	if t.postgres != "" {
		t.env = append(t.env, "PLANGATE_STATE="+t.estateURL(""))
	}
	err := errors.Join(os.MkdirAll(t.cueDir, 0o700), os.MkdirAll(t.hclDir, 0o700), os.MkdirAll(t.copyDir, 0o700))
	files := map[string]string{
		"cue/main.cue": cueProviders,
		"hcl/main.tf":  hclProviders,
		"copy/main.tf": hclProviders,
		"policy.cue":   policy,
		"tofurc":       "",
	}
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	for i := 0; i < len(t.estate) && (i == 0 || !t.shape.whole); i += pairsPerFile {
		err = errors.Join(err, t.shape.write(t.estate, i, t.cueDir, t.hclDir, t.copyDir))
	}
	for _, r := range t.roots() {
		if err == nil {
			_, err = timed(t.plangateIn(ctx, r, "init"))
		}
	}
	if err == nil && t.peer {
		_, err = t.tofu(ctx, "init", "-plugin-dir="+plugins)
	}
	return err
}

// estateURL names an estate in the database that no other run or shape uses.
func (t *trial) estateURL(name string) string {
	separator := "?"
	if strings.Contains(t.postgres, "?") {
		separator = "&"
	}
	return t.postgres + separator + "estate=" + filepath.Base(t.work) + t.shape.name + name
}

func (t *trial) plangate(ctx context.Context, args ...string) *exec.Cmd {
	limits := []string{"--eval-memory=8GiB", "--eval-timeout=10m"}
	cmd := exec.CommandContext(ctx, t.binary, append(args, limits...)...)
	cmd.Dir = t.cueDir
	cmd.Env = t.env
	return cmd
}

func (t *trial) tofu(ctx context.Context, args ...string) (sample, error) {
	return timed(t.tofuCommand(ctx, slices.Insert(args, 1, "-no-color", "-input=false")...))
}

func (t *trial) tofuCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(t.tools, "bin", "tofu"), args...)
	cmd.Dir = t.hclDir
	cmd.Env = t.env
	return cmd
}

// editedPair returns the pair that edit k changes.
func (t *trial) editedPair(k int) int {
	if t.shape.edited != nil {
		return t.shape.edited(t.estate, k)
	}
	// Steps of a large prime scatter the edits. Pair 0 is left out, because some shapes read it everywhere.
	return 1 + (k*7919+len(t.estate)/2)%(len(t.estate)-1)
}

// edit changes one max, in both languages, and returns the pair.
func (t *trial) edit(k int) (int, error) {
	i := t.editedPair(k)
	t.estate[i] -= editStep
	return i, t.shape.write(t.estate, i, t.cueDir, t.hclDir, t.copyDir)
}

// warmServer is plangate mcp in one root, and the times that its edits took.
type warmServer struct {
	root
	client         *mcp.ClientSession
	peak           func() int64
	plans, applies []time.Duration
}

// measureEdits warms a server in each root with one edit, then times the others.
// OpenTofu keeps nothing between runs, so it plans only the first.
func (t *trial) measureEdits(ctx context.Context) error {
	var servers []*warmServer
	for _, r := range t.roots() {
		server := t.plangateIn(ctx, r, "mcp", "--policy", "../policy.cue")
		transport := &mcp.CommandTransport{Command: server}
		client, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, transport, nil)
		if err != nil {
			return err
		}
		defer client.Close()
		servers = append(servers, &warmServer{root: r, client: client, peak: watchMemory(server.Process.Pid)})
	}
	var theirs peerSamples
	for k := range t.edits + 1 {
		i, err := t.edit(k)
		if err == nil && k == 0 && t.peer {
			theirs, err = t.peerEdit(ctx, i)
		}
		if err != nil {
			return err
		}
		for _, s := range servers {
			changes, planning, applying, err := planAndApply(ctx, s.client)
			if err != nil {
				return err
			}
			slices.Sort(changes)
			if k == 0 && t.peer && !slices.Equal(changes, theirs.changes) {
				return fmt.Errorf("the plans differ%s:\nplangate: %v\nOpenTofu: %v", s.suffix, changes, theirs.changes)
			}
			s.plans = append(s.plans, planning)
			s.applies = append(s.applies, applying)
		}
	}
	for _, s := range servers {
		warm := sample{time: median(s.plans[1:]), memory: s.peak()}
		t.print("Warm plan after one edit"+s.suffix, warm, theirs.plan)
		t.print("The same, against plan -target", warm, theirs.targetedPlan)
		t.print("Apply of that plan", sample{time: median(s.applies[1:]), memory: warm.memory}, theirs.apply)
	}
	return nil
}

// page is the part of a plan page that the benchmark reads.
type page struct {
	PlanID  string `json:"plan_id"`
	Status  string `json:"status"`
	Cursor  string `json:"next_cursor"`
	Changes []struct {
		Addr   string `json:"addr"`
		Action string `json:"action"`
	} `json:"changes"`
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

func planAndApply(
	ctx context.Context, client *mcp.ClientSession,
) (changes []string, planning, applying time.Duration, err error) {
	p, planning, err := call(ctx, client, "plan", map[string]any{})
	id := p.PlanID
	for err == nil {
		for _, c := range p.Changes {
			changes = append(changes, c.Action+" "+pairName(c.Addr))
		}
		if p.Cursor == "" {
			break
		}
		p, _, err = call(ctx, client, "show-plan", map[string]any{"plan_id": id, "cursor": p.Cursor})
	}
	if err == nil {
		p, applying, err = call(ctx, client, "apply-saved-plan", map[string]any{"plan_id": id, "wait": "10m"})
	}
	if err == nil && (p.Status != "applied" || len(changes) < 2) {
		err = fmt.Errorf("the apply of %d changes ended as %s", len(changes), p.Status)
	}
	return changes, planning, applying, err
}

var (
	pairPattern   = regexp.MustCompile(`([nf])[.\["s]*(\d+)["\]]*$`)
	changePattern = regexp.MustCompile(`(?m)^  # (\S+) (?:must|will) be (\w+)`)
)

// pairName reduces either tool's address to n12 or f12.
func pairName(address string) string {
	if match := pairPattern.FindStringSubmatch(address); match != nil {
		return match[1] + match[2]
	}
	return address
}

// peerSamples is what one edit costs OpenTofu, and what it changes, sorted.
type peerSamples struct {
	plan, targetedPlan, apply sample
	changes                   []string
}

// peerEdit has OpenTofu plan the edit of pair i in full and with a target, and apply it.
func (t *trial) peerEdit(ctx context.Context, i int) (samples peerSamples, err error) {
	samples.plan, err = t.tofu(ctx, "plan", "-out=edit.plan")
	if err != nil {
		return samples, err
	}
	for _, match := range changePattern.FindAllStringSubmatch(samples.plan.output, -1) {
		samples.changes = append(samples.changes, strings.TrimSuffix(match[2], "d")+" "+pairName(match[1]))
	}
	slices.Sort(samples.changes)
	target := fmt.Sprintf(cmp.Or(t.shape.target, "local_file.f%d"), i)
	samples.targetedPlan, err = t.tofu(ctx, "plan", "-target="+target)
	if err != nil {
		return samples, err
	}
	samples.apply, err = t.tofu(ctx, "apply", "edit.plan")
	return samples, err
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func (t *trial) print(work string, ours, theirs sample) {
	t.ourPeak = max(t.ourPeak, ours.memory)
	t.theirPeak = max(t.theirPeak, theirs.memory)
	figure := func(value float64, unit string) string {
		switch {
		case value == 0:
			return ""
		case value >= 100:
			return strconv.FormatFloat(value, 'f', 0, 64) + unit
		default:
			return strconv.FormatFloat(value, 'g', 3, 64) + unit
		}
	}
	duration := func(d time.Duration) string {
		if d < time.Second {
			return figure(d.Seconds()*1000, " ms")
		}
		return figure(d.Seconds(), " s")
	}
	memory := func(bytes int64) string { return figure(float64(bytes>>20), " MiB") }
	ratio := figure(float64(theirs.time)/float64(max(ours.time, 1)), "×")
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n",
		work, duration(ours.time), duration(theirs.time), ratio, memory(ours.memory), memory(theirs.memory))
}
