package executor

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/wire"
)

// putTimeout is short, so that one silent peer does not use up the grace period.
const putTimeout = 3 * time.Second

func (e *executor) signalled() {
	e.fact(facts.ExecutorNoticed)
	if !e.Policy.HeedSignal {
		return
	}
	e.drain()
	if e.driver != nil {
		e.driver.Send(wire.Message{Kind: wire.Signalled})
	}
}

func (e *executor) drain() {
	if !e.draining {
		e.draining = true
		e.fact(facts.ExecutorDraining, facts.KeyTasks, strconv.Itoa(e.tasks), facts.KeyBlocks, strconv.Itoa(len(e.blocks)))
	}
}

// settle moves a drain forward. Blocks move while tasks still run, because a
// task may outlast the grace period.
func (e *executor) settle() {
	if !e.draining || e.drained || e.moving {
		return
	}
	if len(e.blocks) > 0 && e.settings.Migrate && e.Policy.MigrateBlocks {
		e.moving = true
		e.driver.Send(wire.Message{Kind: wire.AskPeers})
		return
	}
	if e.tasks > 0 || len(e.results) > 0 {
		return
	}
	e.drained = true
	e.fact(facts.ExecutorDrained, facts.KeyBlocks, strconv.Itoa(len(e.blocks)+e.stranded))
	if e.Policy.ExitWhenDrained {
		e.exit(facts.ExitDrained, nil)
	}
}

// moveNext offers the oldest block to each peer in turn.
func (e *executor) moveNext(peers []wire.Executor) {
	if len(e.blocks) == 0 {
		return
	}
	block, moveTime := e.blocks[0], e.settings.BlockMoveTime
	block.Moves++
	e.blocks = e.blocks[1:]
	e.loop.Go(func(ctx context.Context) {
		if len(peers) > 0 && !e.host.Sleep(ctx, moveTime) {
			return
		}
		for _, peer := range peers {
			answer, err := wire.Call(ctx, e.host, peer.Address, putTimeout, wire.Message{Kind: wire.Put, Blocks: []wire.Block{block}})
			if err == nil && answer.Kind == wire.Yes {
				e.loop.Post(func() { e.moved(block, peer) })
				return
			}
		}
		e.loop.Post(func() {
			e.moving = false
			e.stranded++
			e.fact(facts.BlockUnmovable, facts.KeyBlock, block.Name, facts.KeyDetail, fmt.Sprintf("none of %d peers took it", len(peers)))
		})
	})
}

func (e *executor) moved(block wire.Block, peer wire.Executor) {
	e.moving = false
	e.fact(facts.BlockMoved, facts.KeyBlock, block.Name, facts.KeyPeer, peer.ID)
	e.driver.Send(wire.Message{Kind: wire.Moved, Blocks: []wire.Block{block}, Executor: peer})
}
