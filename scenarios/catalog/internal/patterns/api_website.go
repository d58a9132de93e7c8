package patterns

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Website is a Deployment of web servers, with an account of its own.
type Website struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              WebsiteSpec   `json:"spec"`
	Status            WebsiteStatus `json:"status,omitzero"`
}

// WebsiteSpec is what the user asks of a [Website].
type WebsiteSpec struct {
	// Replicas is not read while Autoscaling is set.
	Replicas    int32               `json:"replicas"`
	Autoscaling *Autoscaling        `json:"autoscaling,omitempty"`
	Logging     *Logging            `json:"logging,omitempty"`
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
}

// Autoscaling leaves the number of servers to a HorizontalPodAutoscaler.
type Autoscaling struct {
	MaxReplicas int32 `json:"maxReplicas"`
}

// Logging is how much the servers say.
type Logging struct {
	Level string `json:"level,omitempty"`
}

// WebsiteStatus is how far a [Website] has got.
type WebsiteStatus struct {
	Phase string `json:"phase"`
}

// WebsiteList is a list of [Website].
type WebsiteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Website `json:"items"`
}

// DeepCopyObject implements [runtime.Object].
func (w *Website) DeepCopyObject() runtime.Object {
	out := *w
	out.ObjectMeta, out.Spec.Tolerations = *w.ObjectMeta.DeepCopy(), nil
	if w.Spec.Autoscaling != nil {
		out.Spec.Autoscaling = new(*w.Spec.Autoscaling)
	}
	if w.Spec.Logging != nil {
		out.Spec.Logging = new(*w.Spec.Logging)
	}
	for _, toleration := range w.Spec.Tolerations {
		out.Spec.Tolerations = append(out.Spec.Tolerations, *toleration.DeepCopy())
	}
	return &out
}

// DeepCopyObject implements [runtime.Object].
func (l *WebsiteList) DeepCopyObject() runtime.Object {
	return &WebsiteList{l.TypeMeta, *l.ListMeta.DeepCopy(), copyItems(l.Items)}
}

var websites = samples{websiteCRD, `
apiVersion: patterns.squall.test/v1
kind: Website
metadata: {name: blog}
spec: {replicas: 1, logging: {level: info}}
---
apiVersion: patterns.squall.test/v1
kind: Website
metadata: {name: shop}
spec: {autoscaling: {maxReplicas: 3}, logging: {level: warn}}
`}

const websiteCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: websites.patterns.squall.test}
spec:
  group: patterns.squall.test
  scope: Namespaced
  names: {kind: Website, plural: websites}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            metadata:
              type: object
              properties:
                name: {type: string, maxLength: 63} # it is a label's value
            spec:
              type: object
              properties:
                replicas: {type: integer, minimum: 1, default: 1}
                autoscaling:
                  type: object
                  required: [maxReplicas]
                  properties:
                    maxReplicas: {type: integer, minimum: 1}
                logging:
                  type: object
                  properties:
                    level: {type: string, enum: [debug, info, warn]}
                tolerations:
                  type: array
                  items:
                    type: object
                    properties:
                      key: {type: string}
                      operator: {type: string}
                      value: {type: string}
                      effect: {type: string}
                      tolerationSeconds: {type: integer}
            status:
              type: object
              properties:
                phase: {type: string}
`
