package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Ready is the condition that is true while every replica runs the wanted image.
const Ready = "Ready"

// WidgetSpec is the service that a user wants.
type WidgetSpec struct {
	// Image is what each replica runs.
	// +kubebuilder:validation:MinLength=1
	Image string `json:"image"`
	// Replicas is how many pods run it.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10
	Replicas int32 `json:"replicas"`
}

// WidgetStatus is what the operator last saw.
type WidgetStatus struct {
	// ReadyReplicas is how many pods are ready.
	ReadyReplicas int32 `json:"readyReplicas,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Widget is a replicated service.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WidgetSpec   `json:"spec"`
	Status WidgetStatus `json:"status,omitempty"`
}

// WidgetList is a list of Widgets.
//
// +kubebuilder:object:root=true
type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Widget `json:"items"`
}
