package patterns

import corev1 "k8s.io/api/core/v1"

var removedFieldStays = pattern{
	name:    "removed-field-stays",
	summary: "Tolerations that the user has removed stay on the pods.",
	samples: websites,
	faulty:  websiteOperator(func(r *websiteReconciler) { r.tolerate = copyTolerationsIfAny }),
	correct: websiteOperator(func(r *websiteReconciler) { r.tolerate = copyTolerations }),
}

func copyTolerationsIfAny(site WebsiteSpec, pod *corev1.PodSpec) {
	if len(site.Tolerations) > 0 {
		pod.Tolerations = site.Tolerations
	}
}

func copyTolerations(site WebsiteSpec, pod *corev1.PodSpec) { pod.Tolerations = site.Tolerations }
