package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// SparkCluster is a standalone Spark cluster: one master and its workers.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=sparkcluster
// +kubebuilder:printcolumn:name="Current State",type=string,JSONPath=`.status.currentState.currentStateSummary`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type SparkCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ClusterSpec `json:"spec"`
	Status Status      `json:"status,omitempty,omitzero"`
}

// SparkClusterList is a list of clusters.
//
// +kubebuilder:object:root=true
type SparkClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []SparkCluster `json:"items"`
}

// ClusterSpec describes the master and the workers.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ClusterSpec struct {
	RuntimeVersions    RuntimeVersions    `json:"runtimeVersions"`
	SparkConf          map[string]string  `json:"sparkConf,omitempty"`
	ClusterTolerations ClusterTolerations `json:"clusterTolerations"`
	// Suspend holds back a cluster that has not started yet.
	Suspend    bool       `json:"suspend,omitempty"`
	MasterSpec MemberSpec `json:"masterSpec,omitempty,omitzero"`
	WorkerSpec WorkerSpec `json:"workerSpec,omitempty,omitzero"`
}

// ClusterTolerations holds the size of the cluster.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ClusterTolerations struct {
	InstanceConfig WorkerCounts `json:"instanceConfig"`
}

// WorkerCounts gives the first number of workers and the range for autoscaling.
//
// +kubebuilder:pruning:PreserveUnknownFields
type WorkerCounts struct {
	InitWorkers int32 `json:"initWorkers"`
	MinWorkers  int32 `json:"minWorkers"`
	MaxWorkers  int32 `json:"maxWorkers"`
}

// MemberSpec overrides parts of a StatefulSet and its Service. Each part may be partial.
//
// +kubebuilder:pruning:PreserveUnknownFields
type MemberSpec struct {
	StatefulSetSpec     *runtime.RawExtension `json:"statefulSetSpec,omitempty"`
	StatefulSetMetadata *runtime.RawExtension `json:"statefulSetMetadata,omitempty"`
	ServiceSpec         *runtime.RawExtension `json:"serviceSpec,omitempty"`
	ServiceMetadata     *runtime.RawExtension `json:"serviceMetadata,omitempty"`
}

// WorkerSpec adds autoscaling to a MemberSpec.
//
// +kubebuilder:pruning:PreserveUnknownFields
type WorkerSpec struct {
	MemberSpec `json:",inline"`

	HorizontalPodAutoscalerSpec *runtime.RawExtension `json:"horizontalPodAutoscalerSpec,omitempty"`
}
