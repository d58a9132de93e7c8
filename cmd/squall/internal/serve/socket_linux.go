package serve

import (
	"bytes"
	"encoding/binary"
	"net"
	"syscall"
)

// socketID is the kernel's inet_diag_sockid. Its ports are big-endian.
type socketID struct {
	LocalPort, RemotePort [2]byte
	Local, Remote         [16]byte
	Interface             uint32
	Cookie                [2]uint32
}

// inodeBetween asks the kernel for the client's socket, and returns 0 if it will not say.
// Unlike reading /proc/net/tcp, that takes no longer with many sockets.
func inodeBetween(client, server *net.TCPAddr) uint32 {
	const sockDiagByFamily, anything = 20, ^uint32(0)
	kernel, err := syscall.Socket(syscall.AF_NETLINK, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, syscall.NETLINK_INET_DIAG)
	if err != nil {
		return 0
	}
	defer func() { _ = syscall.Close(kernel) }()
	question := struct {
		Header           syscall.NlMsghdr
		Family, Protocol uint8
		_                [2]byte
		States           uint32
		ID               socketID
	}{Family: syscall.AF_INET6, Protocol: syscall.IPPROTO_TCP, States: anything, ID: socketID{Cookie: [2]uint32{anything, anything}}}
	question.Header = syscall.NlMsghdr{Len: uint32(binary.Size(question)), Type: sockDiagByFamily, Flags: syscall.NLM_F_REQUEST}
	// The kernel takes IPv4 addresses in their mapped form too.
	question.ID.Local, question.ID.Remote = client.AddrPort().Addr().As16(), server.AddrPort().Addr().As16()
	binary.BigEndian.PutUint16(question.ID.LocalPort[:], uint16(client.Port))
	binary.BigEndian.PutUint16(question.ID.RemotePort[:], uint16(server.Port))
	message, _ := binary.Append(nil, binary.NativeEndian, question) // its size is fixed
	if _, err := syscall.Write(kernel, message); err != nil {
		return 0
	}
	var answer struct {
		Header syscall.NlMsghdr
		_      [4]byte
		ID     socketID
		_      [4]uint32
		Inode  uint32
	}
	reply := make([]byte, 1024)
	n, _, err := syscall.Recvfrom(kernel, reply, syscall.MSG_DONTWAIT)
	if err != nil || binary.Read(bytes.NewReader(reply[:n]), binary.NativeEndian, &answer) != nil || answer.Header.Type != sockDiagByFamily {
		return 0
	}
	return answer.Inode
}
