// Package kueue holds the part of Kueue's Workload that the operator uses, and
// a stand-in for the controller that admits it.
//
// +groupName=kueue.x-k8s.io
// +versionName=v1beta2
package kueue

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const conditionAdmitted = "Admitted"

// GroupVersion is the version of Workload that the operator uses.
var GroupVersion = schema.GroupVersion{Group: "kueue.x-k8s.io", Version: "v1beta2"}

// AddToScheme registers Workload and its list.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Workload{}, &WorkloadList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Workload asks a queue for room to run some pods.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Workload struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WorkloadSpec   `json:"spec"`
	Status WorkloadStatus `json:"status,omitempty,omitzero"`
}

// Admitted reports whether the pods may be created.
func (w *Workload) Admitted() bool {
	return meta.IsStatusConditionTrue(w.Status.Conditions, conditionAdmitted)
}

// WorkloadList is a list of Workloads.
//
// +kubebuilder:object:root=true
type WorkloadList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Workload `json:"items"`
}

// WorkloadSpec names the queue and the pods.
//
// +kubebuilder:object:generate=true
// +kubebuilder:pruning:PreserveUnknownFields
type WorkloadSpec struct {
	QueueName string `json:"queueName,omitempty"`
	// Active is true by default. An inactive Workload is not admitted.
	Active  *bool    `json:"active,omitempty"`
	PodSets []PodSet `json:"podSets"`
}

// PodSet is a number of like pods.
//
// +kubebuilder:object:generate=true
// +kubebuilder:pruning:PreserveUnknownFields
type PodSet struct {
	Name     string               `json:"name"`
	Count    int32                `json:"count"`
	Template runtime.RawExtension `json:"template"`
}

// WorkloadStatus holds the queue's answer.
//
// +kubebuilder:object:generate=true
// +kubebuilder:pruning:PreserveUnknownFields
type WorkloadStatus struct {
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
