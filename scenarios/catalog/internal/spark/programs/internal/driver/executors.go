package driver

import (
	"slices"
	"strconv"
	"time"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/wire"
)

// lastWords is how long a written-off executor's messages are still read. They
// may say where its blocks went.
const lastWords = time.Second

// remote is the driver's record of an executor.
type remote struct {
	wire.Executor
	conn *wire.Conn
	// leaving executors get no more tasks or blocks.
	leaving, lost bool
	computing     int
	lastBusy      time.Time
}

// block is the driver's record of cached data.
type block struct {
	wire.Block
	holder string
	source *task
}

func (d *driver) handler() wire.Handler {
	return wire.Handler{Message: d.receive, Closed: func(conn *wire.Conn) {
		if e := d.executorOn(conn); e != nil {
			d.drop(e)
		}
	}}
}

func (d *driver) executorWhere(match func(*remote) bool) *remote {
	if i := slices.IndexFunc(d.executors, match); i >= 0 {
		return d.executors[i]
	}
	return nil
}

func (d *driver) executorOn(conn *wire.Conn) *remote {
	return d.executorWhere(func(e *remote) bool { return e.conn == conn })
}

func (d *driver) executorNamed(id string) *remote {
	return d.executorWhere(func(e *remote) bool { return e.ID == id })
}

func (d *driver) receive(conn *wire.Conn, m wire.Message) {
	e := d.executorOn(conn)
	switch {
	case e == nil && m.Kind == wire.Register:
		d.register(conn, m)
	case e == nil:
	case m.Kind == wire.Finished:
		d.finished(e, m)
	case m.Kind == wire.Refused:
		d.refused(e, m.Task)
	case m.Kind == wire.Signalled:
		d.decommission(e)
	case m.Kind == wire.AskPeers:
		e.conn.Send(wire.Message{Kind: wire.Peers, Peers: d.peers()})
	case m.Kind == wire.Moved:
		d.moved(m.Blocks, m.Executor.ID)
	}
}

func (d *driver) register(conn *wire.Conn, m wire.Message) {
	e := &remote{Executor: m.Executor, conn: conn, lastBusy: d.host.Clock.Now()}
	if e.ID == "" {
		d.lastID++
		e.ID = strconv.Itoa(d.lastID)
	}
	// Pod addresses are reused, so an earlier driver's executor may call.
	if !slices.Contains(m.Apps, d.app) || d.writtenOff[e.ID] || d.executorNamed(e.ID) != nil {
		conn.Send(wire.Message{Kind: wire.Dismiss})
		return
	}
	d.executors = append(d.executors, e)
	d.host.Fact(facts.ExecutorRegistered, facts.KeyExecutor, e.ID, facts.KeyPod, e.Pod, facts.KeyNode, e.Node)
	conn.Send(wire.Message{Kind: wire.Welcome, Executor: e.Executor, Settings: d.settings.executor})
	d.backend.registered(e.ID)
}

func (d *driver) decommission(signalled *remote) {
	for _, e := range d.executors {
		if d.policies.Decommission.Drains(signalled.Executor, e.Executor) {
			e.leaving = true
			e.conn.Send(wire.Message{Kind: wire.Drain})
		}
	}
}

func (d *driver) peers() []wire.Executor {
	var peers []wire.Executor
	for _, e := range d.executors {
		if !e.leaving {
			peers = append(peers, e.Executor)
		}
	}
	return peers
}

func (d *driver) moved(moved []wire.Block, holder string) {
	for _, m := range moved {
		for _, b := range d.blocks {
			if b.Name == m.Name && b.Moves < m.Moves {
				b.Block, b.holder = m, holder
			}
		}
	}
	if d.executorNamed(holder) == nil {
		d.loseBlocks(holder)
	}
}

// writeOff ends an executor whose pod has ended. Its connection may stay open,
// when only a sidecar failed or the node went silent.
func (d *driver) writeOff(id string) {
	d.writtenOff[id] = true
	if e := d.executorNamed(id); e != nil {
		d.markLost(e)
		e.conn.Send(wire.Message{Kind: wire.Dismiss})
		d.loop.After(lastWords, e.conn.Close)
	}
}

func (d *driver) markLost(e *remote) {
	if !e.lost {
		e.lost, e.leaving = true, true
		d.host.Fact(facts.ExecutorLost, facts.KeyExecutor, e.ID)
	}
}

// drop forgets an executor. Its tasks run again and are not held to blame, as
// the limit on executor failures already bounds that.
func (d *driver) drop(e *remote) {
	d.markLost(e)
	d.writtenOff[e.ID] = true
	d.executors = slices.DeleteFunc(d.executors, func(other *remote) bool { return other == e })
	for _, t := range slices.Clone(d.job.active) {
		if t.executor == e {
			d.requeue(t)
		}
	}
	d.loseBlocks(e.ID)
	d.backend.lost(e.ID)
}

func (d *driver) loseBlocks(holder string) {
	d.blocks = slices.DeleteFunc(d.blocks, func(b *block) bool {
		if b.holder != holder {
			return false
		}
		d.host.Fact(facts.BlockLost, facts.KeyExecutor, holder, facts.KeyBlock, b.Name)
		if b.source.done {
			d.requeue(b.source)
		}
		return true
	})
}
