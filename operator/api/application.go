package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// SparkApplication is one Spark job or server: a driver pod and its executors.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=sparkapp
// +kubebuilder:printcolumn:name="Current State",type=string,JSONPath=`.status.currentState.currentStateSummary`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type SparkApplication struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ApplicationSpec `json:"spec"`
	Status Status          `json:"status,omitempty,omitzero"`
}

// SparkApplicationList is a list of applications.
//
// +kubebuilder:object:root=true
type SparkApplicationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []SparkApplication `json:"items"`
}

// ApplicationSpec says what to run and which failures to bear.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ApplicationSpec struct {
	RuntimeVersions RuntimeVersions   `json:"runtimeVersions"`
	SparkConf       map[string]string `json:"sparkConf,omitempty"`
	MainClass       string            `json:"mainClass,omitempty"`
	Jars            string            `json:"jars,omitempty"`
	PyFiles         string            `json:"pyFiles,omitempty"`
	DriverArgs      []string          `json:"driverArgs,omitempty"`
	// DeploymentMode is ClusterMode by default. ClientMode fails the application.
	// +kubebuilder:validation:Enum=ClusterMode;ClientMode
	DeploymentMode string `json:"deploymentMode,omitempty"`
	// Suspend holds back an attempt that has not started yet.
	Suspend                bool                   `json:"suspend,omitempty"`
	ConfigMapSpecs         []ConfigMapSpec        `json:"configMapSpecs,omitempty"`
	DriverSpec             RoleSpec               `json:"driverSpec,omitempty,omitzero"`
	ExecutorSpec           RoleSpec               `json:"executorSpec,omitempty,omitzero"`
	ApplicationTolerations ApplicationTolerations `json:"applicationTolerations,omitempty,omitzero"`
}

// RuntimeVersions selects the Spark release.
//
// +kubebuilder:pruning:PreserveUnknownFields
type RuntimeVersions struct {
	SparkVersion string `json:"sparkVersion"`
}

// ConfigMapSpec is a ConfigMap that must exist before the driver starts.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ConfigMapSpec struct {
	Name string            `json:"name"`
	Data map[string]string `json:"data,omitempty"`
}

// RoleSpec shapes the pods of the driver or of the executors.
//
// +kubebuilder:pruning:PreserveUnknownFields
type RoleSpec struct {
	// PodTemplateSpec may be partial. It stays raw because the API server does
	// not check it, and one malformed template must not stop a whole list from decoding.
	PodTemplateSpec *runtime.RawExtension `json:"podTemplateSpec,omitempty"`
}

// ApplicationTolerations holds the restart, time-out and retention settings.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ApplicationTolerations struct {
	RestartConfig            RestartConfig  `json:"restartConfig,omitempty,omitzero"`
	ApplicationTimeoutConfig TimeoutConfig  `json:"applicationTimeoutConfig,omitempty,omitzero"`
	InstanceConfig           ExecutorCounts `json:"instanceConfig,omitempty,omitzero"`
	ResourceRetainPolicy     RetainPolicy   `json:"resourceRetainPolicy,omitempty"`
	// ResourceRetainDurationMillis bounds how long children are kept. Unset or negative is for ever.
	ResourceRetainDurationMillis *int64 `json:"resourceRetainDurationMillis,omitempty"`
	// TTLAfterStopMillis deletes the application this long after its end. Unset or negative is never.
	TTLAfterStopMillis *int64 `json:"ttlAfterStopMillis,omitempty"`
}

// RetainPolicy says when children outlive a run. It counts only if the restart policy is Never.
//
// +kubebuilder:validation:Enum=Never;Always;OnFailure
type RetainPolicy string

// The retain policies. The default is RetainNever.
const (
	RetainNever     RetainPolicy = "Never"
	RetainAlways    RetainPolicy = "Always"
	RetainOnFailure RetainPolicy = "OnFailure"
)

// RestartPolicy says which endings lead to another attempt.
//
// +kubebuilder:validation:Enum=Never;Always;OnFailure;OnInfrastructureFailure
type RestartPolicy string

// The restart policies. The default is RestartNever.
const (
	RestartNever                   RestartPolicy = "Never"
	RestartAlways                  RestartPolicy = "Always"
	RestartOnFailure               RestartPolicy = "OnFailure"
	RestartOnInfrastructureFailure RestartPolicy = "OnInfrastructureFailure"
)

// RestartConfig limits and paces restarts.
//
// +kubebuilder:pruning:PreserveUnknownFields
type RestartConfig struct {
	RestartPolicy RestartPolicy `json:"restartPolicy,omitempty"`
	// MaxRestartAttempts is 3 by default, which allows four runs.
	MaxRestartAttempts *int64 `json:"maxRestartAttempts,omitempty"`
	// RestartBackoffMillis is 30 seconds by default.
	RestartBackoffMillis *int64 `json:"restartBackoffMillis,omitempty"`
	// RestartCounterResetMillis is how long an attempt must last to reset the counters.
	RestartCounterResetMillis *int64 `json:"restartCounterResetMillis,omitempty"`
	// MaxRestartOnFailure limits restarts after consecutive failures.
	MaxRestartOnFailure *int64 `json:"maxRestartOnFailure,omitempty"`
	// MaxRestartOnSchedulingFailure limits restarts after consecutive scheduling failures.
	MaxRestartOnSchedulingFailure            *int64 `json:"maxRestartOnSchedulingFailure,omitempty"`
	RestartBackoffMillisForFailure           *int64 `json:"restartBackoffMillisForFailure,omitempty"`
	RestartBackoffMillisForSchedulingFailure *int64 `json:"restartBackoffMillisForSchedulingFailure,omitempty"`
}

// TimeoutConfig bounds the start-up states. Each time-out is five minutes by
// default, counts from entry into its state, and is off at zero or less.
//
// +kubebuilder:pruning:PreserveUnknownFields
type TimeoutConfig struct {
	DriverStartTimeoutMillis   *int64 `json:"driverStartTimeoutMillis,omitempty"`
	DriverReadyTimeoutMillis   *int64 `json:"driverReadyTimeoutMillis,omitempty"`
	ExecutorStartTimeoutMillis *int64 `json:"executorStartTimeoutMillis,omitempty"`
	// ForceTerminationGracePeriodMillis is how long cleanup waits before it deletes with no grace.
	ForceTerminationGracePeriodMillis *int64 `json:"forceTerminationGracePeriodMillis,omitempty"`
	// TerminationRequeuePeriodMillis paces the checks during cleanup. It is 2 seconds by default.
	TerminationRequeuePeriodMillis *int64 `json:"terminationRequeuePeriodMillis,omitempty"`
}

// ExecutorCounts steers the reported state. It creates no executors.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ExecutorCounts struct {
	InitExecutors int32 `json:"initExecutors,omitempty"`
	MinExecutors  int32 `json:"minExecutors,omitempty"`
	MaxExecutors  int32 `json:"maxExecutors,omitempty"`
}
