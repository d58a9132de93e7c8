package driver

import (
	"context"
	"net"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/executor"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/proc"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/wire"
)

// startLocal runs the tasks in the driver's own process, off the network.
func startLocal(d *driver, host proc.Host) backend {
	near, far := net.Pipe()
	host.Dial = func(context.Context, string) (net.Conn, error) { return far, nil }
	d.loop.Go(func(ctx context.Context) { wire.Wrap(ctx, near).Pump(d.loop, d.handler()) })
	d.loop.Go(func(ctx context.Context) {
		err := executor.Run(ctx, host, executor.Options{App: d.app, ID: "driver", Policy: d.policies.Decommission})
		if err != nil {
			d.loop.Post(func() { d.end(err) })
		}
	})
	return passive{}
}
