package patterns

import (
	_ "embed" // for the snapshot

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// websiteSnapshot is what -squall.snapshot saved of the release before, which selects by the owner alone.
//
//go:embed website_snapshot.yaml
var websiteSnapshot []byte

var upgradeChangesSelector = pattern{
	name:     "upgrade-changes-selector",
	summary:  "A new release writes another selector over that of an existing Deployment, which refuses it.",
	samples:  websites,
	snapshot: websiteSnapshot,
	faulty:   websiteOperator(func(r *websiteReconciler) { r.selectPods = selectByComponent }),
	correct:  websiteOperator(func(r *websiteReconciler) { r.selectPods = ifNew(selectByComponent) }),
}

type podSelector func(*Website, *appsv1.Deployment)

func selectByOwner(site *Website, d *appsv1.Deployment) {
	d.Spec.Selector, d.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: labelsFor(site)}, labelsFor(site)
}

func selectByComponent(site *Website, d *appsv1.Deployment) {
	const component = "app.kubernetes.io/component"
	selectByOwner(site, d)
	d.Spec.Selector.MatchLabels[component], d.Spec.Template.Labels[component] = "server", "server"
}

func ifNew(selectPods podSelector) podSelector {
	return func(site *Website, d *appsv1.Deployment) {
		if d.UID == "" {
			selectPods(site, d)
		}
	}
}
