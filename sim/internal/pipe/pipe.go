// Package pipe has in-memory byte streams whose writes never block and whose reads
// block in a way that lets a synctest bubble's clock advance.
package pipe

import (
	"bytes"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

// Buffer is a one-way stream.
type Buffer struct {
	mu      sync.Mutex
	changed sync.Cond
	// chunks are unread. None is empty, and some are shared with other streams.
	chunks   [][]byte
	err      error
	deadline time.Time
	alarm    *time.Timer
}

// NewBuffer returns an open, empty stream.
func NewBuffer() *Buffer {
	b := &Buffer{}
	b.changed.L = &b.mu
	return b
}

func (b *Buffer) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.chunks) == 0 {
		if b.err != nil {
			return 0, b.err
		}
		if !b.deadline.IsZero() && !time.Now().Before(b.deadline) {
			return 0, os.ErrDeadlineExceeded
		}
		b.changed.Wait()
	}
	read := 0
	for read < len(p) && len(b.chunks) > 0 {
		n := copy(p[read:], b.chunks[0])
		if read, b.chunks[0] = read+n, b.chunks[0][n:]; len(b.chunks[0]) == 0 {
			b.chunks[0], b.chunks = nil, b.chunks[1:]
		}
	}
	return read, nil
}

func (b *Buffer) Write(p []byte) (int, error) { return b.Share(bytes.Clone(p)) }

// Share is Write for bytes that nobody will change. It makes no copy, so many
// stalled readers of the same bytes cost no more than one.
func (b *Buffer) Share(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err != nil {
		return 0, io.ErrClosedPipe
	}
	b.changed.Broadcast()
	if len(p) > 0 {
		b.chunks = append(b.chunks, p)
	}
	return len(p), nil
}

// End makes reads return err once they have drained the stream. The first error stays.
func (b *Buffer) End(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err == nil {
		b.err = err
	}
	b.changed.Broadcast()
}

func (b *Buffer) setDeadline(t time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.alarm != nil {
		b.alarm.Stop()
	}
	if b.deadline = t; !t.IsZero() {
		b.alarm = time.AfterFunc(time.Until(t), func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.changed.Broadcast()
		})
	}
}

// Conn is one end of a connection.
type Conn struct {
	in, out       *Buffer
	local, remote net.Addr
	// OnClose, if set before the connection is used, runs at every Close.
	OnClose func()
}

// Connect returns the two ends of a new connection.
func Connect(from, to net.Addr) (client, server *Conn) {
	up, down := NewBuffer(), NewBuffer()
	return &Conn{in: down, out: up, local: from, remote: to}, &Conn{in: up, out: down, local: to, remote: from}
}

func (c *Conn) Read(p []byte) (int, error)  { return c.in.Read(p) }
func (c *Conn) Write(p []byte) (int, error) { return c.out.Write(p) }

// Close ends both directions. The peer can still read what was sent.
func (c *Conn) Close() error {
	c.in.End(net.ErrClosed)
	c.out.End(io.EOF)
	if c.OnClose != nil {
		c.OnClose()
	}
	return nil
}

// LocalAddr implements net.Conn.
func (c *Conn) LocalAddr() net.Addr { return c.local }

// RemoteAddr implements net.Conn.
func (c *Conn) RemoteAddr() net.Addr { return c.remote }

// SetDeadline implements net.Conn.
func (c *Conn) SetDeadline(t time.Time) error { return c.SetReadDeadline(t) }

// SetReadDeadline implements net.Conn.
func (c *Conn) SetReadDeadline(t time.Time) error {
	c.in.setDeadline(t)
	return nil
}

// SetWriteDeadline has nothing to do, as writes never block.
func (c *Conn) SetWriteDeadline(time.Time) error { return nil }
