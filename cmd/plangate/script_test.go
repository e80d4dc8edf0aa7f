package main_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

func TestMain(m *testing.M) {
	engine.RunChildProcess()
	os.Exit(m.Run())
}

// TestScripts runs what pravo's users rely on under both names and both prefixes, and then the commands of our own.
func TestScripts(t *testing.T) {
	var idle sync.WaitGroup
	defer idle.Wait()
	programs := []string{"plangate", "pravo"}
	for _, program := range programs {
		idle.Go(func() {
			t.Run("idle-"+program, func(t *testing.T) {
				testscript.RunT(unqueued{t}, scripts(t, "testdata/compatible/idle", program))
			})
		})
	}
	for _, program := range programs {
		t.Run(program, func(t *testing.T) { testscript.Run(t, scripts(t, "testdata/compatible", program)) })
	}
	t.Run("commands", func(t *testing.T) { testscript.Run(t, scripts(t, "testdata/commands", "plangate")) })
}

// unqueued runs scripts that mostly wait. They take none of the few places for parallel tests.
type unqueued struct{ *testing.T }

func (unqueued) Parallel()     {}
func (unqueued) Verbose() bool { return testing.Verbose() }

func (u unqueued) Run(name string, script func(testscript.T)) {
	u.T.Run(name, func(t *testing.T) { script(unqueued{t}) })
}

// scripts sets up the scripts in dir to run on the real providers, through a link named program.
// A script finds that name in $PROG, and the prefix of its variables in $PREFIX.
func scripts(t *testing.T, dir, program string) testscript.Params {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts need a Unix shell")
	}
	bin := t.TempDir()
	home := t.TempDir()
	mirror := enginetest.PluginDir(t)
	for name, target := range map[string]string{
		program:      enginetest.Binary(t),
		"ssh-keygen": enginetest.Program(t, "ssh-keygen"),
	} {
		if err := os.Symlink(target, filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	prefix := strings.ToUpper(program) + "_"
	testProvider := enginetest.TestProvider(t)
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("PROG", program)
			env.Setenv("EXAMPLES", examples)
			env.Setenv("CUE_REGISTRY", "none")
			env.Setenv("TESTPROVIDER", testProvider)
			env.Setenv("PREFIX", prefix)
			env.Setenv(prefix+"HOME", home)
			env.Setenv(prefix+"PLUGIN_DIR", mirror)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"plangate": func(ts *testscript.TestScript, neg bool, args []string) {
				scriptExits(ts, neg, append([]string{"0", "plangate"}, args...))
			},
			"exits":   scriptExits,
			"capture": scriptCapture,
			"replace": scriptReplace,
			"resum":   scriptResum,
			"await":   scriptAwait,
			"suspend": scriptSuspend,
			"webhook": scriptWebhook,
			"publish": scriptPublish,
		},
	}
}

func checkUsage(ts *testscript.TestScript, wrong bool, usage string) {
	if wrong {
		ts.Fatalf("usage: %s", usage)
	}
}

// scriptExits runs a program and asserts its exit code.
func scriptExits(ts *testscript.TestScript, neg bool, args []string) {
	checkUsage(ts, neg || len(args) < 2, "exits CODE PROGRAM [ARG...]")
	program := args[1]
	code := 0
	if program == "plangate" {
		program = ts.Getenv("PROG")
	}
	err := ts.Exec(program, args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
		err = nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// scriptCapture sets a variable to the first group that a pattern matches in the last command's output.
func scriptCapture(ts *testscript.TestScript, neg bool, args []string) {
	checkUsage(ts, neg || len(args) != 2, "capture NAME PATTERN")
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// scriptReplace edits a file, which must hold the old text.
func scriptReplace(ts *testscript.TestScript, neg bool, args []string) {
	checkUsage(ts, neg || len(args) != 3, "replace FILE OLD NEW")
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
}

// scriptResum makes the checksum of an edited plan file right again.
func scriptResum(ts *testscript.TestScript, neg bool, args []string) {
	checkUsage(ts, neg || len(args) != 1, "resum FILE")
	header, payload, _ := strings.Cut(ts.ReadFile(args[0]), "\n")
	old := regexp.MustCompile(`"sha256":"\w+"`).FindString(header)
	scriptReplace(ts, false, []string{
		args[0], old, fmt.Sprintf(`"sha256":"%x"`, sha256.Sum256([]byte(strings.TrimSpace(payload)))),
	})
}

// scriptAwait repeats a command until its output matches.
func scriptAwait(ts *testscript.TestScript, neg bool, args []string) {
	checkUsage(ts, neg || len(args) < 2, "await PATTERN PROGRAM [ARG...]")
	pattern := regexp.MustCompile("(?m)" + args[0])
	// The pause grows with the wait, so that a long one costs little.
	for start := time.Now(); time.Since(start) < 2*time.Minute; time.Sleep(50*time.Millisecond + time.Since(start)/10) {
		if ts.Exec(args[1], args[2:]...) == nil && pattern.MatchString(ts.ReadFile("stdout")) {
			return
		}
	}
	ts.Fatalf("the output never matched %s", args[0])
}

// scriptSuspend stops the process whose id is in a file, at a moment when it does not keep others from the state.
func scriptSuspend(ts *testscript.TestScript, neg bool, args []string) {
	checkUsage(ts, neg || len(args) != 1, "suspend PID_FILE")
	pid := strings.TrimSpace(ts.ReadFile(args[0]))
	signal := func(name string) error { return exec.Command("sh", "-c", "kill -"+name+" "+pid).Run() }
	ts.Defer(func() { _ = signal("CONT") }) // Or a script that fails would wait for it for ever.
	for range 20 {
		ts.Check(signal("STOP"))
		if canWriteState(ts) {
			return
		}
		ts.Check(signal("CONT"))
	}
	ts.Fatalf("the process was always in the middle of using the state")
}

// canWriteState tries a command that only adds to the transcript, and gives up if it has to wait.
func canWriteState(ts *testscript.TestScript) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	program := filepath.Join(filepath.SplitList(ts.Getenv("PATH"))[0], ts.Getenv("PROG"))
	probe := exec.CommandContext(ctx, program, "-C", ts.MkAbs("."), "release")
	probe.Env = []string{"PLANGATE_HOME=" + ts.Getenv(ts.Getenv("PREFIX")+"HOME")}
	return probe.Run() == nil
}
