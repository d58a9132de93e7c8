package invariants

import (
	"testing"
	"time"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/internal/testkit/tracetest"
)

func TestTugOfWar(t *testing.T) {
	// A writer of "" is a step of the user's.
	rounds := func(n int, writers ...string) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := tracetest.Custom("example.com/v1", "Widget", "web")
			b.Put(theOperator, widget)
			for range n {
				for _, writer := range writers {
					if writer == "" {
						b.Step("edit")
						continue
					}
					widget = widget.DeepCopy()
					widget.SetGeneration(widget.GetGeneration() + 1)
					b.Put(writer, widget)
				}
				b.Wait(15 * time.Second)
			}
			b.Wait(10 * time.Minute)
		}
	}
	runTraceCases(t, "goes-quiet", []traceCase{
		{name: "undoes each round", run: rounds(5, levers.Autoscaler, theOperator), violation: "undid the autoscaler's scaling of widgets/web 4 times"},
		{name: "gives way", run: rounds(4, levers.Autoscaler, theOperator)},
		{name: "is asked to by the user", run: rounds(8, levers.Autoscaler, "", theOperator)},
		{name: "is not the one who undoes it", run: rounds(8, levers.Autoscaler, "other-writer")},
	})
}
