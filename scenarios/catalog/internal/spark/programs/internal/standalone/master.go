// Package standalone models the master and workers of a Spark cluster. The
// master keeps nothing that its connections do not tell it again, and
// executors outlive it, so either side may restart at any time.
package standalone

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/proc"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/wire"
)

const (
	dialTimeout   = 20 * time.Second
	maxRedialWait = 30 * time.Second
)

type member struct {
	conn *wire.Conn
	// apps is empty for a worker.
	apps []wire.App
}

// Master is the program of a master pod. It tells workers which applications
// there are, and drivers how many workers.
func Master(ctx context.Context, host proc.Host) error {
	listener, _, err := host.Open(api.MasterPort)
	if err != nil {
		return err
	}
	var members []member
	loop := proc.NewLoop(ctx, host.Clock)
	wire.Serve(loop, listener, wire.Handler{
		Message: func(conn *wire.Conn, m wire.Message) {
			if m.Kind == wire.Join || m.Kind == wire.Attach {
				members = append(members, member{conn, m.Apps})
			}
		},
		Closed: func(conn *wire.Conn) {
			members = slices.DeleteFunc(members, func(m member) bool { return m.conn == conn })
		},
	})
	return loop.Run(func() { announce(members) })
}

func announce(members []member) {
	toWorkers, toDrivers := wire.Message{Kind: wire.Apps}, wire.Message{Kind: wire.Workers}
	for _, m := range members {
		toWorkers.Apps = append(toWorkers.Apps, m.apps...)
		if len(m.apps) == 0 {
			toDrivers.Count++
		}
	}
	for _, m := range members {
		if len(m.apps) == 0 {
			m.conn.Send(toWorkers)
		} else {
			m.conn.Send(toDrivers)
		}
	}
}

// Address returns the host and port in a master's URL.
func Address(url string) (string, error) {
	address, ok := strings.CutPrefix(url, "spark://")
	if _, _, err := net.SplitHostPort(address); !ok || err != nil {
		return "", fmt.Errorf("master URL %q is not of the form spark://host:port", url)
	}
	return address, nil
}

// StayConnected keeps a connection to the master for as long as loop runs, and
// opens each with hello. The handler's Closed is not told of failed dials.
func StayConnected(loop *proc.Loop, host proc.Host, address string, hello wire.Message, handler wire.Handler) {
	loop.Go(func(ctx context.Context) {
		for failures := 1; ; failures++ {
			conn, err := wire.Dial(ctx, host, address, dialTimeout)
			if err == nil {
				conn.Send(hello)
				conn.Pump(loop, handler)
				failures = 1
			} else if failures == 1 && ctx.Err() == nil {
				host.Log.Info("cannot reach the master", "address", address, "error", err.Error())
			}
			if !host.Sleep(ctx, proc.Backoff(failures, maxRedialWait)) {
				return
			}
		}
	})
}
