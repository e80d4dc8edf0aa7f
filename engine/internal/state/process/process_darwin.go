package process

import (
	"errors"
	"strconv"

	"golang.org/x/sys/unix"
)

func system() ID {
	machine, _ := unix.Sysctl("kern.uuid") // What cannot be read is unknown.
	boot, _ := unix.Sysctl("kern.bootsessionuuid")
	return ID{Machine: machine, Boot: boot}
}

// started returns an empty start for a process that runs but cannot be inspected.
func started(pid int) (start string, running bool) {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return "", !errors.Is(unix.Kill(pid, 0), unix.ESRCH)
	}
	return strconv.FormatInt(info.Proc.P_starttime.Nano(), 10), info.Proc.P_stat != zombie
}
