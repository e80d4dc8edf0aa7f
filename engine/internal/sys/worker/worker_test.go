package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

const testRole = "test"

func TestMain(m *testing.M) {
	Serve(testRole, handle)
	os.Exit(m.Run())
}

var hoard [][]byte

func handle(method string, request []byte) ([]byte, error) {
	switch method {
	case "pid":
		return []byte(strconv.Itoa(os.Getpid())), nil
	case "env":
		return []byte(os.Getenv(string(request))), nil
	case "print":
		fmt.Println("not a frame")
	case "fault":
		return nil, fmt.Errorf("loading: %w", fault.New(fault.InvalidSpec, "Mend it.", "wrong").With(fault.Details{Addr: "web"}))
	case "error":
		return nil, errors.New("plain")
	case "panic":
		panic(string(request))
	case "stray panic":
		go panic(string(request))
		time.Sleep(time.Hour)
	case "exit":
		os.Exit(3)
	case "wait":
		mark(string(request), "started")
		awaitMark(string(request), "released")
	case "hang":
		time.Sleep(time.Hour)
	case "grow":
		for {
			hoard = append(hoard, []byte(strings.Repeat("x", 1<<20)))
		}
	case "huge":
		return []byte(strings.Repeat("x", 4<<30)), nil
	case "garbage":
		for range 200 {
			hoard = [][]byte{make([]byte, 1<<20)}
		}
	case "litter":
		// With the collector off, as if it were starved, only the guard can find out that this is garbage.
		debug.SetGCPercent(-1)
		debug.SetMemoryLimit(math.MaxInt64)
		for start := collections(); measureMemory().held <= litterLimit && collections() == start; {
			hoard = [][]byte{make([]byte, 1<<20)}
		}
		for measureMemory().held > litterLimit {
			time.Sleep(time.Millisecond)
		}
	}
	return request, nil
}

const litterLimit = 128 << 20

func collections() int64 {
	var stats debug.GCStats
	debug.ReadGCStats(&stats)
	return stats.NumGC
}

// mark and awaitMark let a test and its worker wait for each other, through files in dir.
func mark(dir, name string) {
	if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
		panic(err)
	}
}

func awaitMark(dir, name string) {
	for {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

func start(t *testing.T, limits Limits) *Process {
	p := New(testRole, limits)
	t.Cleanup(func() { _ = p.Close() })
	return p
}

func call(t *testing.T, p *Process, method, request string) string {
	t.Helper()
	reply, err := p.Call(t.Context(), method, []byte(request))
	if err != nil {
		t.Errorf("%s: %v", method, err)
	}
	return string(reply)
}

func TestConcurrentCallersGetTheirOwnAnswers(t *testing.T) {
	p := start(t, Limits{})
	var callers sync.WaitGroup
	for i := range 20 {
		callers.Go(func() {
			if want := strings.Repeat(strconv.Itoa(i), i*5000); call(t, p, "print", want) != want {
				t.Errorf("caller %d got another answer", i)
			}
		})
	}
	callers.Wait()
}

func TestErrorsCrossAndKeepTheWorker(t *testing.T) {
	p := start(t, Limits{})
	pid := call(t, p, "pid", "")
	_, err := p.Call(t.Context(), "fault", nil)
	if got := fault.From(err, fault.StateError); got.Name != fault.InvalidSpec || got.Message != "loading: wrong" || got.Next != "Mend it." || got.Details.Addr != "web" {
		t.Errorf("got %+v", got)
	}
	if _, err := p.Call(t.Context(), "error", nil); err == nil || err.Error() != "plain" {
		t.Errorf("got %v", err)
	}
	if call(t, p, "pid", "") != pid {
		t.Error("the worker was replaced")
	}
}

func TestWorkerIsReplacedAfterItDies(t *testing.T) {
	const memory = 64 << 20
	for _, c := range []struct {
		method  string
		limits  Limits
		name    fault.Name
		mention string
	}{
		{"hang", Limits{Timeout: 100 * time.Millisecond}, fault.LimitExceeded, "--eval-timeout"},
		{"grow", Limits{Memory: memory}, fault.LimitExceeded, "--eval-memory"},
		{"huge", Limits{Memory: memory}, fault.LimitExceeded, "--eval-memory"},
		{"exit", Limits{}, fault.Interrupted, "exit status 3"},
		{"panic", Limits{}, fault.Internal, "worker_test.go"},
		{"stray panic", Limits{}, fault.Internal, "crashed"},
	} {
		t.Run(c.method, func(t *testing.T) {
			p := start(t, Limits{Memory: c.limits.Memory})
			pid := call(t, p, "pid", "")
			p.limits.Timeout = cmp.Or(c.limits.Timeout, DefaultTimeout)
			_, err := p.Call(t.Context(), c.method, []byte("a secret"))
			if !fault.Is(err, c.name) || !strings.Contains(err.Error(), c.mention) || strings.Contains(err.Error(), "secret") {
				t.Fatalf("got %v", err)
			}
			p.limits.Timeout = DefaultTimeout
			if call(t, p, "pid", "") == pid {
				t.Error("the same worker answers")
			}
		})
	}
}

func TestGarbageIsNotHeldAgainstTheLimit(t *testing.T) {
	call(t, start(t, Limits{Memory: 128 << 20}), "garbage", "")
	call(t, start(t, Limits{Memory: litterLimit}), "litter", "")
}

func TestCancellingACallEndsItsWorker(t *testing.T) {
	p := start(t, Limits{})
	pid := call(t, p, "pid", "")
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		awaitMark(dir, "started")
		cancel()
	}()
	if _, err := p.Call(ctx, "wait", []byte(dir)); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if call(t, p, "pid", "") == pid {
		t.Error("the same worker answers")
	}
}

func TestWorkerSeesNoEnvironment(t *testing.T) {
	t.Setenv("CLOUD_TOKEN", "a secret")
	if got := call(t, start(t, Limits{}), "env", "CLOUD_TOKEN"); got != "" {
		t.Errorf("the worker sees %q", got)
	}
}

func TestCloseEndsACallAndRefusesTheNext(t *testing.T) {
	p := start(t, Limits{})
	dir := t.TempDir()
	go func() {
		awaitMark(dir, "started")
		_ = p.Close()
	}()
	for _, method := range []string{"wait", "echo"} {
		if _, err := p.Call(t.Context(), method, []byte(dir)); !fault.Is(err, fault.Interrupted) {
			t.Errorf("%s: got %v", method, err)
		}
	}
}

func TestBusyWorkerExitsWhenItsParentsPipeCloses(t *testing.T) {
	cmd, err := selfCommand(roleFlag + testRole)
	if err != nil {
		t.Fatal(err)
	}
	cmd.Env = []string{"GORACE=atexit_sleep_ms=0"}
	cmd.Stdin = strings.NewReader("\x00\x04\x00\x00\x00\x00\x00\x00\x00\x00hang")
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
}
