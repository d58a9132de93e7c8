// Package wire is the protocol between Spark's processes: a stream of JSON
// messages, which carry sizes in place of data.
package wire

import (
	"context"
	"encoding/json"
	"net"
	"time"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/proc"
)

// Kind says what a message means, and so which of its fields are set.
type Kind string

// From an executor to its driver.
const (
	Register  Kind = "register" // Executor, Apps (of one)
	Finished  Kind = "finished" // Task, Blocks; Held if the result must be fetched
	Refused   Kind = "refused"  // Task
	Signalled Kind = "signalled"
	AskPeers  Kind = "ask-peers"
	Moved     Kind = "moved" // Blocks, Executor (the new holder)
)

// From a driver to an executor.
const (
	Welcome Kind = "welcome" // Executor, Settings
	Launch  Kind = "launch"  // Task
	Release Kind = "release" // Task, whose result is no longer needed
	Drain   Kind = "drain"
	Peers   Kind = "peers" // Peers
	Dismiss Kind = "dismiss"
)

// To a block manager, and its answers.
const (
	Fetch Kind = "fetch" // Task
	Put   Kind = "put"   // Blocks
	Yes   Kind = "yes"
	No    Kind = "no"
)

// To and from a standalone master.
const (
	Join    Kind = "join"    // from a worker
	Attach  Kind = "attach"  // from a driver: Apps, of one
	Apps    Kind = "apps"    // to a worker: Apps
	Workers Kind = "workers" // to a driver: Count
)

// Message is anything that one process tells another.
type Message struct {
	Kind     Kind
	Executor Executor   `json:",omitzero"`
	Settings Settings   `json:",omitzero"`
	Task     Task       `json:",omitzero"`
	Held     bool       `json:",omitzero"`
	Blocks   []Block    `json:",omitzero"`
	Peers    []Executor `json:",omitzero"`
	Apps     []App      `json:",omitzero"`
	Count    int        `json:",omitzero"`
}

// Executor identifies an executor. Address is its block manager's.
type Executor struct{ ID, Pod, Node, Address string }

// App identifies one run of an application. Address is its driver's.
type App struct{ ID, DriverUID, Address string }

// Task is one attempt at a task.
type Task struct {
	Name    string
	Attempt int
}

// Block is cached data. Moves orders reports that arrive by different routes.
type Block struct {
	Name  string
	Moves int
}

// Settings is the part of the driver's configuration that executors take on.
type Settings struct {
	TaskDuration   time.Duration
	ResultBytes    int64
	MaxDirectBytes int64
	BlocksPerTask  int
	BlockMoveTime  time.Duration
	Migrate        bool
}

// Conn is a connection that closes when its context ends.
type Conn struct {
	conn    net.Conn
	encoder *json.Encoder
	decoder *json.Decoder
	detach  func() bool
}

// Wrap speaks the protocol on conn until ctx ends.
func Wrap(ctx context.Context, conn net.Conn) *Conn {
	return &Conn{
		conn:    conn,
		encoder: json.NewEncoder(conn),
		decoder: json.NewDecoder(conn),
		detach:  context.AfterFunc(ctx, func() { _ = conn.Close() }),
	}
}

// Dial connects within timeout. The connection lasts until ctx ends.
func Dial(ctx context.Context, host proc.Host, address string, timeout time.Duration) (*Conn, error) {
	dialCtx, cancel := host.Clock.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := host.Dial(dialCtx, address)
	if err != nil {
		return nil, err
	}
	return Wrap(ctx, conn), nil
}

// Call sends one request on a new connection and returns the answer. If that
// takes longer than timeout, the error is context.DeadlineExceeded.
func Call(ctx context.Context, host proc.Host, address string, timeout time.Duration, request Message) (Message, error) {
	ctx, cancel := host.Clock.WithTimeout(ctx, timeout)
	defer cancel()
	var answer Message
	raw, err := host.Dial(ctx, address)
	if err == nil {
		conn := Wrap(ctx, raw)
		defer conn.Close()
		conn.Send(request)
		err = conn.decoder.Decode(&answer)
	}
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return answer, err
}

// Send writes m. It reports no error, as the reader learns of a broken
// connection, and only after it has read what the other side last said.
func (c *Conn) Send(m Message) { _ = c.encoder.Encode(m) }

// Close ends the connection.
func (c *Conn) Close() {
	c.detach()
	_ = c.conn.Close()
}

// Handler takes a connection's events, on a loop.
type Handler struct {
	Message func(*Conn, Message)
	Closed  func(*Conn)
}

// Pump posts what arrives to loop, and returns when the connection has ended.
func (c *Conn) Pump(loop *proc.Loop, handler Handler) {
	for {
		var m Message
		if c.decoder.Decode(&m) != nil {
			break
		}
		loop.Post(func() { handler.Message(c, m) })
	}
	c.Close()
	if handler.Closed != nil {
		loop.Post(func() { handler.Closed(c) })
	}
}

// Serve pumps every connection that listener accepts, until loop ends.
func Serve(loop *proc.Loop, listener net.Listener, handler Handler) {
	loop.Go(func(ctx context.Context) {
		<-ctx.Done()
		_ = listener.Close()
	})
	loop.Go(func(ctx context.Context) {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			loop.Go(func(context.Context) { Wrap(ctx, conn).Pump(loop, handler) })
		}
	})
}
