package patterns

import appsv1 "k8s.io/api/apps/v1"

var fightsAutoscaler = pattern{
	name:    "fights-autoscaler",
	summary: "Each update of an autoscaled Deployment puts it back to one replica.",
	samples: websites,
	faulty:  websiteOperator(func(r *websiteReconciler) { r.size = omitAutoscaledSize }),
	correct: websiteOperator(func(r *websiteReconciler) { r.size = leaveSizeToAutoscaler }),
}

// omitAutoscaledSize means to leave the count alone, but the server reads none as 1.
func omitAutoscaledSize(site WebsiteSpec, deployment *appsv1.DeploymentSpec) {
	deployment.Replicas = nil
	leaveSizeToAutoscaler(site, deployment)
}

func leaveSizeToAutoscaler(site WebsiteSpec, deployment *appsv1.DeploymentSpec) {
	if site.Autoscaling == nil {
		deployment.Replicas = &site.Replicas
	}
}
