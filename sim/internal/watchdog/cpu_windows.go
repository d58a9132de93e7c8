package watchdog

import (
	"syscall"
	"time"
)

func cpuTime() time.Duration {
	var created, exited, kernel, user syscall.Filetime
	self, _ := syscall.GetCurrentProcess() // a constant
	_ = syscall.GetProcessTimes(self, &created, &exited, &kernel, &user)
	span := func(t syscall.Filetime) time.Duration {
		return time.Duration(uint64(t.HighDateTime)<<32|uint64(t.LowDateTime)) * 100 * time.Nanosecond
	}
	return span(kernel) + span(user)
}
