//go:build unix && !linux

package soak

import "syscall"

// workerAttributes keep Ctrl-C from a worker.
func workerAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// residentBytes leaves the memory cap to the worker's own guard.
func residentBytes(int) uint64 { return 0 }
