package patterns

import (
	"context"
	"errors"
	"net/http"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/sim"
)

var outsideResourceDuplicated = pattern{
	name:    "outside-resource-duplicated",
	summary: "The status, written afterwards, is the only record of a network that a cloud service made.",
	samples: clusters,
	stubs:   map[string]func() http.Handler{cloudHost: newCloud},
	faulty:  networkOperator(networksInStatus),
	correct: networkOperator(networksByTag),
}

// networkFinder returns the networks that have been made for a cluster.
type networkFinder func(context.Context, *clusterReconciler, *Cluster) ([]network, error)

// networksInStatus reads past the cache, so only a status that was never written misleads it.
func networksInStatus(ctx context.Context, r *clusterReconciler, c *Cluster) ([]network, error) {
	current, err := r.current(ctx, c)
	if err != nil || current.Status.NetworkID == "" {
		return nil, err
	}
	return []network{{ID: current.Status.NetworkID}}, nil
}

func networksByTag(ctx context.Context, r *clusterReconciler, c *Cluster) (found []network, err error) {
	if _, err := r.current(ctx, c); err != nil {
		return nil, err
	}
	err = callCloud(ctx, http.MethodGet, "/networks?tag="+string(c.UID), nil, &found)
	return found, err
}

// current returns c as the API server has it. A cached cluster may have been deleted since.
func (r *clusterReconciler) current(ctx context.Context, c *Cluster) (*Cluster, error) {
	current := &Cluster{}
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(c), current); err != nil {
		return nil, err
	}
	if current.UID != c.UID || current.Generation != c.Generation {
		return nil, errors.New("the cached cluster is out of date")
	}
	return current, nil
}

// networkOperator gives each cluster a network, and deletes it with the cluster.
func networkOperator(find networkFinder) sim.Program {
	sync := func(ctx context.Context, r *clusterReconciler, c *Cluster) (reconcile.Result, error) {
		if c.Status.NetworkID == "" {
			if err := provideNetwork(ctx, r, c, find); err != nil {
				return reconcile.Result{}, err
			}
		}
		return syncDeployment(ctx, r, c)
	}
	finalize := func(ctx context.Context, r *clusterReconciler, c *Cluster) (bool, error) {
		networks, err := find(ctx, r, c)
		for _, n := range networks {
			if err := callCloud(ctx, http.MethodDelete, "/networks/"+n.ID, nil, nil); err != nil {
				return false, err
			}
		}
		return err == nil, err
	}
	return clusterOperator(clusterReconciler{sync: sync, finalize: finalize}, &appsv1.Deployment{})
}

func provideNetwork(ctx context.Context, r *clusterReconciler, c *Cluster, find networkFinder) error {
	networks, err := find(ctx, r, c)
	if err == nil && len(networks) == 0 {
		networks = make([]network, 1)
		err = callCloud(ctx, http.MethodPost, "/networks", &network{Tag: string(c.UID)}, &networks[0])
	}
	if err != nil {
		return err
	}
	c.Status.NetworkID = networks[0].ID
	return r.Status().Update(ctx, c)
}
