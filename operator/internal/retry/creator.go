package retry

import (
	"context"
	"fmt"
	"reflect"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// The facts that a Creator logs. Package operator documents their fields.
const (
	FactParked   = "create-parked"
	FactGivenUp  = "create-given-up"
	FactFinished = "create-finished"
)

// Parked is the error of a create that must be tried again later.
type Parked struct{ Left time.Duration }

func (p *Parked) Error() string { return fmt.Sprintf("the create is parked for %s", p.Left) }

// GivenUp is the error of a create that has no try left.
type GivenUp struct {
	// Refused is set when the server said no, and unset when the attempts ran out.
	Refused bool
	Message string
}

func (g *GivenUp) Error() string { return g.Message }

// Creator makes children exist.
type Creator struct {
	// Reader must bypass any cache, and Writer must send through Transport.
	Reader  client.Reader
	Writer  client.Writer
	Tracker *Tracker
	Backoff Backoff
	Facts   func(name string, keyValues ...string)
}

// Ensure creates the object, or returns the one that already has its name,
// whoever owns it. Its error is a *Parked, a *GivenUp or that of the context.
func (c *Creator) Ensure(ctx context.Context, key Key, desired client.Object) (client.Object, error) {
	sofar, left := c.Tracker.claim(key)
	if left > 0 {
		return nil, &Parked{left}
	}
	job := creation{Creator: c, backoff: c.Backoff.withDefaults(), key: key, desired: desired, progress: sofar}
	job.look(ctx)
	for job.result == nil && job.verdict == nil {
		if err := job.try(ctx); err != nil {
			return nil, err
		}
	}
	if job.result != nil {
		c.Tracker.finish(key)
		job.log(FactFinished)
		return job.result, nil
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	job.log(FactGivenUp, "refused", strconv.FormatBool(job.verdict.Refused), "error", job.verdict.Message)
	return nil, job.verdict
}

// creation is one create, for the length of one pass.
type creation struct {
	*Creator
	progress
	backoff Backoff
	key     Key
	desired client.Object
	result  client.Object
	// readAfter is when the hint on the last read runs out.
	readAfter time.Time
}

// look reads the object. With no clear answer it counts as absent: the create will tell.
func (c *creation) look(ctx context.Context) {
	found := reflect.New(reflect.TypeOf(c.desired).Elem()).Interface().(client.Object)
	switch err := c.Reader.Get(ctx, client.ObjectKeyFromObject(c.desired), found); {
	case err == nil:
		c.result = found
	case !apierrors.IsNotFound(err) && !classify(err).retry:
		c.giveUp(true, "the read was refused", err)
	default:
		c.readAfter = c.Tracker.clock.Now().Add(BodyHint(err))
	}
}

// try sends one create and, if that fails, waits as long as the reply calls for.
func (c *creation) try(ctx context.Context) error {
	var header string
	err := c.Writer.Create(catchHeader(ctx, &header), c.desired)
	if err == nil {
		c.result = c.desired
		return nil
	}
	c.failures++
	next := classify(err)
	hint := c.Tracker.policy.Hint(max(BodyHint(err), headerHint(header, c.Tracker.clock.Now())))
	if next.mayExist && c.readAfter.After(c.Tracker.clock.Now()) {
		hint = max(hint, c.Tracker.clock.Until(c.readAfter))
	}
	// A hint is waited out even when no try is left. Otherwise the next pass, the
	// next attempt or a namesake could send the same create too early.
	delay := hint
	switch {
	case !next.retry:
		c.giveUp(true, "the server refused it", err)
	case c.failures >= c.backoff.MaxAttempts:
		c.giveUp(false, fmt.Sprintf("%d attempts failed", c.failures), err)
	case next.backOff || hint > 0:
		delay = c.backoff.delay(c.failures, hint)
	}
	if next.mayExist && hint == 0 {
		if c.look(ctx); c.result != nil || c.verdict != nil {
			return nil
		}
	}
	if err := c.wait(ctx, delay); err != nil {
		return err
	}
	if next.mayExist && hint > 0 {
		c.look(ctx)
	}
	return nil
}

func (c *creation) wait(ctx context.Context, delay time.Duration) error {
	if delay == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	if delay > c.backoff.MaxBlockingDelay {
		c.Tracker.park(c.key, c.progress, delay)
		c.log(FactParked, "delay", delay.String())
		log.FromContext(ctx).Info("Parked a create", "resource", c.key.Child.Resource, "child", c.key.Child.Name,
			"failures", c.failures, "delay", delay)
		return &Parked{delay}
	}
	timer := c.Tracker.clock.Timer(delay)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-timer.C:
		return nil
	}
}

func (c *creation) giveUp(refused bool, why string, cause error) {
	child := c.key.Child
	c.verdict = &GivenUp{refused, fmt.Sprintf("cannot create %s/%s: %s: %v", child.Resource, child.Name, why, cause)}
}

func (c *creation) log(fact string, extra ...string) {
	if c.Facts == nil {
		return
	}
	key := c.key
	c.Facts(fact, append([]string{
		"ownerUID", string(key.Run.UID), "ownerKind", key.Owner.Kind, "namespace", key.Owner.Namespace,
		"ownerName", key.Owner.Name, "attempt", strconv.FormatInt(key.Run.Attempt, 10),
		"resource", key.Child.Resource, "name", key.Child.Name,
	}, extra...)...)
}
