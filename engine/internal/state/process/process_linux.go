package process

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"
)

func system() ID {
	pids, _ := os.Readlink("/proc/self/ns/pid")
	clock, _ := os.Readlink("/proc/self/ns/time") // It shifts the start times that /proc shows.
	return ID{Machine: read("/etc/machine-id"), Boot: read("/proc/sys/kernel/random/boot_id"), Namespace: pids + clock}
}

func read(path string) string {
	data, _ := os.ReadFile(path) // What cannot be read is unknown.
	return strings.TrimSpace(string(data))
}

// started returns an empty start for a process that runs but cannot be inspected.
func started(pid int) (start string, running bool) {
	const stateField, startField = 0, 19 // Counted from after the command's name, which may hold anything.
	stat := read("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= startField {
		return "", !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
	}
	return fields[startField], fields[stateField] != "Z" && fields[stateField] != "X"
}
