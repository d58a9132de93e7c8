package soak

import (
	"fmt"
	"os"
	"syscall"
)

// workerAttributes keep Ctrl-C from a worker, and have the kernel end it with the supervisor.
func workerAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// residentBytes sees a worker that allocates too fast to notice for itself.
func residentBytes(pid int) uint64 {
	var size, resident uint64
	_, _ = fmt.Sscan(readText(fmt.Sprintf("/proc/%d/statm", pid)), &size, &resident)
	return resident * uint64(os.Getpagesize())
}
