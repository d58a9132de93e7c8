package soak

import (
	"os"
	"syscall"
)

// workerAttributes keep Ctrl-C from a worker.
func workerAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// residentBytes leaves the memory cap to the worker's own guard.
func residentBytes(int) uint64 { return 0 }

func killTree(p *os.Process) { _ = p.Kill() }
