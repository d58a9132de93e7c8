// Package v1beta1 makes the generated CRDs serve this version too, with the
// schema of v1. Only the generator reads it.
//
// +groupName=spark.apache.org
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/operator/api"
)

// SparkApplication is the older name of [api.SparkApplication].
//
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=sparkapp
// +kubebuilder:printcolumn:name="Current State",type=string,JSONPath=`.status.currentState.currentStateSummary`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type SparkApplication struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   api.ApplicationSpec `json:"spec"`
	Status api.Status          `json:"status,omitempty"`
}

// SparkCluster is the older name of [api.SparkCluster].
//
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=sparkcluster
// +kubebuilder:printcolumn:name="Current State",type=string,JSONPath=`.status.currentState.currentStateSummary`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type SparkCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   api.ClusterSpec `json:"spec"`
	Status api.Status      `json:"status,omitempty"`
}
