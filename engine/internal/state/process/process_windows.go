package process

import (
	"errors"
	"strconv"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

// system gives the machine's id as the boot's too: start times are absolute here, so a restart needs no special case.
func system() ID {
	const access = registry.QUERY_VALUE | registry.WOW64_64KEY
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SOFTWARE\Microsoft\Cryptography`, access)
	if err != nil {
		return ID{}
	}
	defer func() { _ = key.Close() }()
	machine, _, _ := key.GetStringValue("MachineGuid") // What cannot be read is unknown.
	return ID{Machine: machine, Boot: machine}
}

// started returns an empty start for a process that runs but cannot be inspected.
func started(pid int) (start string, running bool) {
	const stillActive = 259
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return "", !errors.Is(err, windows.ERROR_INVALID_PARAMETER)
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var code uint32
	var created, exited, kernel, user windows.Filetime
	if windows.GetExitCodeProcess(handle, &code) != nil ||
		windows.GetProcessTimes(handle, &created, &exited, &kernel, &user) != nil {
		return "", true
	}
	return strconv.FormatInt(created.Nanoseconds(), 10), code == stillActive
}
