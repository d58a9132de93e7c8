//go:build !linux

package serve

import "net"

func inodeBetween(_, _ *net.TCPAddr) uint32 { return 0 }
