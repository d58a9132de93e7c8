// Package api holds the spark.apache.org resources, SparkApplication and
// SparkCluster, and the names and labels of the objects made for them.
//
// Only the fields that the operator acts on are modelled. The API server keeps
// the others, so these types must never be sent in an update of a whole object.
//
// +kubebuilder:object:generate=true
// +groupName=spark.apache.org
// +versionName=v1
package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the stored version. The same schema is also served as v1beta1.
var GroupVersion = schema.GroupVersion{Group: "spark.apache.org", Version: "v1"}

// The kinds of the group.
const (
	KindApplication = "SparkApplication"
	KindCluster     = "SparkCluster"
)

// AddToScheme registers both kinds and their lists.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&SparkApplication{}, &SparkApplicationList{}, &SparkCluster{}, &SparkClusterList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
