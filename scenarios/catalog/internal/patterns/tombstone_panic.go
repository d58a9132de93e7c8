package patterns

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/squall/squall/sim"
)

var tombstonePanic = pattern{
	name:    "tombstone-panic",
	summary: "A delete handler casts its argument, and a relist hands it a tombstone.",
	samples: clusters,
	faulty:  informedOperator(castDeleted),
	correct: informedOperator(unwrapTombstone),
}

func castDeleted(deleted any) *unstructured.Unstructured {
	return deleted.(*unstructured.Unstructured)
}

func unwrapTombstone(deleted any) *unstructured.Unstructured {
	if tombstone, ok := deleted.(cache.DeletedFinalStateUnknown); ok {
		deleted = tombstone.Obj
	}
	return deleted.(*unstructured.Unstructured)
}

func informedOperator(deleted func(any) *unstructured.Unstructured) sim.Program {
	return sim.Client(func(ctx context.Context, config *rest.Config) error {
		return runPlain(ctx, config, soundPods.sync, func(ctx context.Context, c plainController) {
			c.inform(ctx, clusterResource, rareResync, deleted)
			c.inform(ctx, podResource, rareResync, deleted)
		})
	})
}
