//go:build unix

package soak

import (
	"os"
	"syscall"
)

// killTree ends a worker with the processes that it started.
func killTree(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
