package patterns

import (
	"maps"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

var groupVersion = schema.GroupVersion{Group: "patterns.squall.test", Version: "v1"}

var scheme = func() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(s))
	s.AddKnownTypes(groupVersion, &Cluster{}, &ClusterList{}, &Task{}, &TaskList{}, &Website{}, &WebsiteList{})
	metav1.AddToGroupVersion(s, groupVersion)
	return s
}()

// Cluster is a service of several like members.
type Cluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              ClusterSpec   `json:"spec"`
	Status            ClusterStatus `json:"status,omitzero"`
}

// ClusterSpec is what the user asks of a [Cluster].
type ClusterSpec struct {
	Replicas int32 `json:"replicas"`
	// Storage is the size of each member's volume. It never shrinks.
	Storage resource.Quantity `json:"storage,omitzero"`
	// Remote clusters are also copied to another site.
	Remote bool `json:"remote,omitempty"`
}

// ClusterStatus is how far a [Cluster] has got.
type ClusterStatus struct {
	Phase             string           `json:"phase"`
	ReadyReplicas     int32            `json:"readyReplicas"`
	NetworkID         string           `json:"networkID,omitempty"`
	LastHeartbeatTime metav1.MicroTime `json:"lastHeartbeatTime,omitzero"`
}

// ClusterList is a list of [Cluster].
type ClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Cluster `json:"items"`
}

// Task is work that one pod, its driver, does once.
type Task struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              TaskSpec   `json:"spec"`
	Status            TaskStatus `json:"status,omitzero"`
}

// TaskSpec is what the user asks of a [Task]. It is read once, at submission.
type TaskSpec struct {
	Image string `json:"image"`
	// InitImage, if set, runs to its end first.
	InitImage      string            `json:"initImage,omitempty"`
	PodAnnotations map[string]string `json:"podAnnotations,omitempty"`
}

// TaskStatus is how far a [Task] has got.
type TaskStatus struct {
	Phase  string `json:"phase"`
	Reason string `json:"reason,omitempty"`
}

// TaskList is a list of [Task].
type TaskList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Task `json:"items"`
}

// DeepCopyObject implements [runtime.Object].
func (c *Cluster) DeepCopyObject() runtime.Object {
	out := *c
	out.ObjectMeta, out.Spec.Storage = *c.ObjectMeta.DeepCopy(), c.Spec.Storage.DeepCopy()
	return &out
}

// DeepCopyObject implements [runtime.Object].
func (t *Task) DeepCopyObject() runtime.Object {
	out := *t
	out.ObjectMeta, out.Spec.PodAnnotations = *t.ObjectMeta.DeepCopy(), maps.Clone(t.Spec.PodAnnotations)
	return &out
}

// DeepCopyObject implements [runtime.Object].
func (l *ClusterList) DeepCopyObject() runtime.Object {
	return &ClusterList{l.TypeMeta, *l.ListMeta.DeepCopy(), copyItems(l.Items)}
}

// DeepCopyObject implements [runtime.Object].
func (l *TaskList) DeepCopyObject() runtime.Object {
	return &TaskList{l.TypeMeta, *l.ListMeta.DeepCopy(), copyItems(l.Items)}
}

func copyItems[T any, P interface {
	*T
	runtime.Object
}](items []T) []T {
	copies := make([]T, len(items))
	for i := range items {
		copies[i] = *P(&items[i]).DeepCopyObject().(P)
	}
	return copies
}
