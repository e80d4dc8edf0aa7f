//go:build linux

package main_test

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// processStatus returns the state and the parent of a process.
func processStatus(pid int) (state string, parent int) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err == nil {
		_, _ = fmt.Sscan(string(stat[strings.LastIndex(string(stat), ")")+1:]), &state, &parent)
	}
	return state, parent
}

func isRunning(pid int) bool {
	state, _ := processStatus(pid)
	return state != "" && state != "Z"
}

// childrenOf returns the command line of each running process that a server has started, directly or not.
func childrenOf(server *exec.Cmd) map[int]string {
	started := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if state, parent := processStatus(pid); state != "Z" {
				started[parent] = append(started[parent], pid)
			}
		}
	}
	children := map[int]string{}
	for found := started[server.Process.Pid]; len(found) > 0; found = append(found[1:], started[found[0]]...) {
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", found[0]))
		children[found[0]] = string(line)
	}
	return children
}

func providersOf(server *exec.Cmd) (count int) {
	for _, line := range childrenOf(server) {
		if strings.Contains(line, "terraform-provider-") {
			count++
		}
	}
	return count
}
