package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// sample is one measurement. Memory is the sum of the peaks of a tool's own processes, without providers.
type sample struct {
	time   time.Duration
	memory int64
	output string
}

func timed(cmd *exec.Cmd) (sample, error) {
	var out, complaints bytes.Buffer
	cmd.Stdout = &out
	cmd.Stderr = &complaints
	cmd.WaitDelay = time.Second // The providers of a command that was killed may hold its streams open.
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return sample{}, err
	}
	peak := watchMemory(cmd.Process.Pid)
	err := cmd.Wait()
	s := sample{time: time.Since(started), memory: peak(), output: out.String()}
	if err != nil {
		return s, fmt.Errorf("%s: %w\n%s%s", cmd, err, tail(s.output), tail(complaints.String()))
	}
	return s, nil
}

func tail(text string) string { return text[max(0, len(text)-2000):] }

// timedRuns gives the median time of several runs of a command, their highest memory and the last output.
func timedRuns(runs int, command func() *exec.Cmd) (sample, error) {
	var all []time.Duration
	var sum sample
	for range runs {
		one, err := timed(command())
		if err != nil {
			return sample{}, err
		}
		all = append(all, one.time)
		sum = sample{time: median(all), memory: max(sum.memory, one.memory), output: one.output}
	}
	return sum, nil
}

func median(all []time.Duration) time.Duration { return slices.Sorted(slices.Values(all))[len(all)/2] }

// watchMemory follows a process and its descendants that run the same program, until the returned function is called.
func watchMemory(pid int) func() int64 {
	stop := make(chan struct{})
	result := make(chan int64)
	go func() {
		var most int64
		for running := true; running; {
			select {
			case <-stop:
				running = false
			case <-time.After(100 * time.Millisecond):
			}
			most = max(most, peakMemory(strconv.Itoa(pid)))
		}
		result <- most
	}()
	return func() int64 {
		close(stop)
		return <-result
	}
}

func peakMemory(pid string) int64 {
	program, _ := os.Readlink("/proc/" + pid + "/exe")
	total := highWaterMark(pid)
	for _, child := range childrenOf(pid) {
		if !runsOwnProgram(child) {
			continue
		}
		if own, _ := os.Readlink("/proc/" + child + "/exe"); own == program {
			total += peakMemory(child)
		}
	}
	return total
}

// runsOwnProgram reports whether a process has got as far as exec. Until then a provider that is being started
// has its parent's program and memory, which would be counted twice.
func runsOwnProgram(pid string) bool {
	const flagsField, forkedWithoutExec = 6, 0x40
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	// The fields follow the program's name, which is in parentheses and may hold spaces.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= flagsField {
		return false
	}
	flags, err := strconv.ParseUint(fields[flagsField], 10, 64)
	return err == nil && flags&forkedWithoutExec == 0
}

func childrenOf(pid string) (children []string) {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		text, _ := os.ReadFile(list) // A thread that has gone has no children.
		children = append(children, strings.Fields(string(text))...)
	}
	return children
}

func highWaterMark(pid string) int64 {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int64
	_, _ = fmt.Sscan(rest, &kilobytes) // A process that has gone counts as nothing.
	return kilobytes << 10
}
