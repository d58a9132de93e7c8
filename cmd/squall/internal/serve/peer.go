package serve

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// procRoot is where Linux describes its processes. Elsewhere nothing is found there.
var procRoot = "/proc"

// osProcess is a process of the machine. The zero value is an unknown one.
type osProcess struct {
	pid int
	// born tells it from a later one with the same pid.
	born string
}

type peerKey struct{}

// withPeer lets the requests of a connection ask who is at its other end.
func withPeer(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, peerKey{}, sync.OnceValue(func() osProcess {
		return holderOf(socketBetween(conn.RemoteAddr().(*net.TCPAddr), conn.LocalAddr().(*net.TCPAddr)))
	}))
}

func peerOf(ctx context.Context) osProcess { return ctx.Value(peerKey{}).(func() osProcess)() }

// socketBetween names the client's socket as a link in /proc does, or returns "".
func socketBetween(client, server *net.TCPAddr) string {
	if inode := inodeBetween(client, server); inode != 0 {
		return fmt.Sprintf("socket:[%d]", inode)
	}
	return listedSocket(client.Port, server.Port)
}

// listedSocket reads the whole table of sockets, which is all that some sandboxes offer.
func listedSocket(clientPort, serverPort int) string {
	const localColumn, remoteColumn, inodeColumn = 1, 2, 9
	local, remote := fmt.Sprintf(":%04X", clientPort), fmt.Sprintf(":%04X", serverPort)
	// Java reaches an IPv4 address from an IPv6 socket.
	for _, table := range []string{"tcp", "tcp6"} {
		text, _ := os.ReadFile(procRoot + "/net/" + table) // a missing table has no rows
		for line := range strings.Lines(string(text)) {
			row := strings.Fields(line)
			if len(row) > inodeColumn && strings.HasSuffix(row[localColumn], local) && strings.HasSuffix(row[remoteColumn], remote) && row[inodeColumn] != "0" {
				return "socket:[" + row[inodeColumn] + "]"
			}
		}
	}
	return ""
}

// descriptor is an open file of a process.
type descriptor struct{ pid, number int }

// lastFound is where to look first, since a busy client's next socket lies near its last.
var lastFound atomic.Pointer[descriptor]

func holderOf(socket string) osProcess {
	if socket == "" {
		return osProcess{}
	}
	for d := range descriptors {
		if target, _ := os.Readlink(fmt.Sprintf("%s/%d/fd/%d", procRoot, d.pid, d.number)); target == socket {
			lastFound.Store(&d)
			return osProcess{d.pid, birthOf(d.pid)}
		}
	}
	return osProcess{}
}

// descriptors yields those near the last one found, and then all. The newest come first,
// since a client is most often among them.
func descriptors(yield func(descriptor) bool) {
	const near = 32
	if last := lastFound.Load(); last != nil {
		for distance := range near {
			if !yield(descriptor{last.pid, last.number + 1 + distance}) || !yield(descriptor{last.pid, last.number - distance}) {
				return
			}
		}
	}
	for _, pid := range slices.Backward(numbersIn(procRoot)) {
		for _, number := range slices.Backward(numbersIn(fmt.Sprintf("%s/%d/fd", procRoot, pid))) {
			if !yield(descriptor{pid, number}) {
				return
			}
		}
	}
}

// numbersIn returns the numeric names in a folder, in order. One that cannot be read has none.
func numbersIn(folder string) []int {
	entries, _ := os.ReadDir(folder)
	var numbers []int
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// birthOf returns when a process started, or "" if it has ended.
func birthOf(pid int) string {
	const stateColumn, startColumn = 0, 19 // counted from after the name, which may hold spaces
	stat, _ := os.ReadFile(fmt.Sprintf("%s/%d/stat", procRoot, pid))
	row := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(row) <= startColumn || row[stateColumn] == "Z" {
		return ""
	}
	return row[startColumn]
}

func (p osProcess) known() bool { return p.pid != 0 }
func (p osProcess) gone() bool  { return p.known() && (p.born == "" || birthOf(p.pid) != p.born) }
