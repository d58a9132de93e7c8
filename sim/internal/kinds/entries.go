package kinds

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/squall/squall/sim/trace"
)

func coreKinds() []*Kind {
	return []*Kind{
		define[corev1.ConfigMap](corev1.SchemeGroupVersion, "ConfigMap", "configmaps", Kind{
			ShortNames: []string{"cm"}, Namespaced: true,
		}, configMapRules),
		define[corev1.Endpoints](corev1.SchemeGroupVersion, "Endpoints", "endpoints", Kind{
			ShortNames: []string{"ep"}, Namespaced: true, CreateOnUpdate: true,
		}, endpointsRules),
		define[corev1.Event](corev1.SchemeGroupVersion, "Event", "events", Kind{
			ShortNames: []string{"ev"}, Namespaced: true, CreateOnUpdate: true, ValidateName: pathSegmentName,
		}, eventRules),
		define[corev1.LimitRange](corev1.SchemeGroupVersion, "LimitRange", "limitranges", Kind{
			ShortNames: []string{"limits"}, Namespaced: true, CreateOnUpdate: true,
		}, limitRangeRules),
		define[corev1.Namespace](corev1.SchemeGroupVersion, "Namespace", "namespaces", Kind{
			ShortNames: []string{"ns"}, DeleteReturnsObject: true,
			Subresources: []string{"finalize", "status"},
			ValidateName: validation.ValidateNamespaceName,
		}, namespaceRules),
		define[corev1.Node](corev1.SchemeGroupVersion, "Node", "nodes", Kind{
			ShortNames: []string{"no"}, KeepsStatusOnCreate: true,
			Subresources: []string{"proxy", "status"},
		}, nodeRules),
		define[corev1.PersistentVolume](corev1.SchemeGroupVersion, "PersistentVolume", "persistentvolumes", Kind{
			ShortNames: []string{"pv"}, DeleteReturnsObject: true, Subresources: withStatus,
		}, volumeRules),
		define[corev1.PersistentVolumeClaim](corev1.SchemeGroupVersion, "PersistentVolumeClaim", "persistentvolumeclaims", Kind{
			ShortNames: []string{"pvc"}, Namespaced: true, DeleteReturnsObject: true, Subresources: withStatus,
		}, claimRules),
		define[corev1.Pod](corev1.SchemeGroupVersion, "Pod", "pods", Kind{
			ShortNames: []string{"po"}, Namespaced: true, DeleteReturnsObject: true, Categories: inAll,
			WarnCreate:     preferLabelName("the Pod's hostname"),
			Subresources:   []string{"attach", "binding", "ephemeralcontainers", "eviction", "exec", "log", "portforward", "proxy", "resize", "status"},
			NextGeneration: whenChanged(func(o *corev1.Pod) *corev1.PodSpec { return &o.Spec }),
		}, podRules),
		define[corev1.PodTemplate](corev1.SchemeGroupVersion, "PodTemplate", "podtemplates", Kind{
			Namespaced: true, DeleteReturnsObject: true,
			NextGeneration: whenChanged(func(o *corev1.PodTemplate) *corev1.PodTemplateSpec { return &o.Template }),
		}, podTemplateRules),
		define[corev1.ReplicationController](corev1.SchemeGroupVersion, "ReplicationController", "replicationcontrollers", Kind{
			ShortNames: []string{"rc"}, Namespaced: true, Categories: inAll, Subresources: withScale, OrphansByDefault: true, Inert: true,
			WarnCreate:     preferLabelName(podNames),
			NextGeneration: whenChanged(func(o *corev1.ReplicationController) *corev1.ReplicationControllerSpec { return &o.Spec }),
		}, replicationControllerRules),
		define[corev1.ResourceQuota](corev1.SchemeGroupVersion, "ResourceQuota", "resourcequotas", Kind{
			ShortNames: []string{"quota"}, Namespaced: true, DeleteReturnsObject: true, Subresources: withStatus,
		}, quotaRules),
		define[corev1.Secret](corev1.SchemeGroupVersion, "Secret", "secrets", Kind{
			Namespaced: true,
		}, secretRules),
		define[corev1.Service](corev1.SchemeGroupVersion, "Service", "services", Kind{
			ShortNames: []string{"svc"}, Namespaced: true, CreateOnUpdate: true, DeleteReturnsObject: true, Categories: inAll,
			Subresources: []string{"proxy", "status"},
			ValidateName: validation.NameIsDNS1035Label,
		}, serviceRules),
		define[corev1.ServiceAccount](corev1.SchemeGroupVersion, "ServiceAccount", "serviceaccounts", Kind{
			ShortNames: []string{"sa"}, Namespaced: true, DeleteReturnsObject: true,
			Subresources: []string{"token"},
		}),
	}
}

func workloadKinds() []*Kind {
	return []*Kind{
		define[appsv1.ControllerRevision](appsv1.SchemeGroupVersion, "ControllerRevision", "controllerrevisions", Kind{
			Namespaced: true,
		}, revisionRules),
		define[appsv1.DaemonSet](appsv1.SchemeGroupVersion, "DaemonSet", "daemonsets", Kind{
			ShortNames: []string{"ds"}, Namespaced: true, Categories: inAll, Subresources: withStatus,
			NextGeneration: whenChanged(func(o *appsv1.DaemonSet) *appsv1.DaemonSetSpec { return &o.Spec }),
		}, daemonSetRules),
		define[appsv1.Deployment](appsv1.SchemeGroupVersion, "Deployment", "deployments", Kind{
			ShortNames: []string{"deploy"}, Namespaced: true, Categories: inAll, Subresources: withScale,
			WarnCreate: preferLabelName(podNames),
			NextGeneration: func(object, old trace.Object) bool {
				return !same(object.GetAnnotations(), old.GetAnnotations()) || !same(&object.(*appsv1.Deployment).Spec, &old.(*appsv1.Deployment).Spec)
			},
		}, deploymentRules),
		define[appsv1.ReplicaSet](appsv1.SchemeGroupVersion, "ReplicaSet", "replicasets", Kind{
			ShortNames: []string{"rs"}, Namespaced: true, Categories: inAll, Subresources: withScale,
			WarnCreate:     preferLabelName(podNames),
			NextGeneration: whenChanged(func(o *appsv1.ReplicaSet) *appsv1.ReplicaSetSpec { return &o.Spec }),
		}, replicaSetRules),
		define[appsv1.StatefulSet](appsv1.SchemeGroupVersion, "StatefulSet", "statefulsets", Kind{
			ShortNames: []string{"sts"}, Namespaced: true, Categories: inAll, Subresources: withScale,
			ValidateName:   validation.NameIsDNSLabel,
			NextGeneration: whenChanged(func(o *appsv1.StatefulSet) *appsv1.StatefulSetSpec { return &o.Spec }),
		}, statefulSetRules),
		define[autoscalingv2.HorizontalPodAutoscaler](autoscalingv2.SchemeGroupVersion, "HorizontalPodAutoscaler", "horizontalpodautoscalers", Kind{
			ShortNames: []string{"hpa"}, Namespaced: true, Categories: inAll, Subresources: withStatus, Inert: true,
		}, autoscalerRules),
		define[batchv1.CronJob](batchv1.SchemeGroupVersion, "CronJob", "cronjobs", Kind{
			ShortNames: []string{"cj"}, Namespaced: true, Categories: inAll, Subresources: withStatus,
			WarnCreate:     preferLabelName(podNames),
			NextGeneration: whenChanged(func(o *batchv1.CronJob) *batchv1.CronJobSpec { return &o.Spec }),
		}, cronJobRules),
		define[batchv1.Job](batchv1.SchemeGroupVersion, "Job", "jobs", Kind{
			Namespaced: true, Categories: inAll, Subresources: withStatus, OrphansByDefault: true,
			WarnCreate:     preferLabelName(podNames),
			NextGeneration: whenChanged(func(o *batchv1.Job) *batchv1.JobSpec { return &o.Spec }),
		}, jobRules),
		define[policyv1.PodDisruptionBudget](policyv1.SchemeGroupVersion, "PodDisruptionBudget", "poddisruptionbudgets", Kind{
			ShortNames: []string{"pdb"}, Namespaced: true, Subresources: withStatus, NeedsResourceVersion: true, ValidateName: pathSegmentName,
			NextGeneration: whenChanged(func(o *policyv1.PodDisruptionBudget) *policyv1.PodDisruptionBudgetSpec { return &o.Spec }),
		}, budgetRules),
	}
}

func networkKinds() []*Kind {
	return []*Kind{
		define[discoveryv1.EndpointSlice](discoveryv1.SchemeGroupVersion, "EndpointSlice", "endpointslices", Kind{
			Namespaced:     true,
			NextGeneration: whenChanged(func(o *discoveryv1.EndpointSlice) []any { return []any{o.Labels, o.Endpoints, o.Ports} }),
		}, endpointSliceRules),
		define[networkingv1.Ingress](networkingv1.SchemeGroupVersion, "Ingress", "ingresses", Kind{
			ShortNames: []string{"ing"}, Namespaced: true, Subresources: withStatus, Inert: true,
			NextGeneration: whenChanged(func(o *networkingv1.Ingress) *networkingv1.IngressSpec { return &o.Spec }),
		}, ingressRules),
		define[networkingv1.IngressClass](networkingv1.SchemeGroupVersion, "IngressClass", "ingressclasses", Kind{
			NextGeneration: whenChanged(func(o *networkingv1.IngressClass) *networkingv1.IngressClassSpec { return &o.Spec }),
		}, ingressClassRules),
		define[networkingv1.IPAddress](networkingv1.SchemeGroupVersion, "IPAddress", "ipaddresses", Kind{
			ShortNames: []string{"ip"}, ValidateName: addressName,
		}),
		define[networkingv1.NetworkPolicy](networkingv1.SchemeGroupVersion, "NetworkPolicy", "networkpolicies", Kind{
			ShortNames: []string{"netpol"}, Namespaced: true,
			NextGeneration: whenNotIdentical(func(o *networkingv1.NetworkPolicy) *networkingv1.NetworkPolicySpec { return &o.Spec }),
		}, networkPolicyRules),
		define[networkingv1.ServiceCIDR](networkingv1.SchemeGroupVersion, "ServiceCIDR", "servicecidrs", Kind{
			Subresources: withStatus, Inert: true,
		}),
	}
}

func accessKinds() []*Kind {
	return []*Kind{
		define[admissionv1.MutatingWebhookConfiguration](admissionv1.SchemeGroupVersion, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", Kind{
			Categories: []string{"api-extensions"}, NeedsResourceVersion: true,
			NextGeneration: whenNotIdentical(func(o *admissionv1.MutatingWebhookConfiguration) []admissionv1.MutatingWebhook { return o.Webhooks }),
		}, mutatingWebhookRules),
		define[admissionv1.ValidatingAdmissionPolicy](admissionv1.SchemeGroupVersion, "ValidatingAdmissionPolicy", "validatingadmissionpolicies", Kind{
			Categories: []string{"api-extensions"}, Subresources: withStatus, NeedsResourceVersion: true, Inert: true,
			NextGeneration: whenChanged(func(o *admissionv1.ValidatingAdmissionPolicy) *admissionv1.ValidatingAdmissionPolicySpec {
				return &o.Spec
			}),
		}, admissionPolicyRules),
		define[admissionv1.ValidatingAdmissionPolicyBinding](admissionv1.SchemeGroupVersion, "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", Kind{
			Categories: []string{"api-extensions"}, NeedsResourceVersion: true, Inert: true,
			NextGeneration: whenChanged(func(o *admissionv1.ValidatingAdmissionPolicyBinding) *admissionv1.ValidatingAdmissionPolicyBindingSpec {
				return &o.Spec
			}),
		}, admissionBindingRules),
		define[admissionv1.ValidatingWebhookConfiguration](admissionv1.SchemeGroupVersion, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", Kind{
			Categories: []string{"api-extensions"}, NeedsResourceVersion: true,
			NextGeneration: whenNotIdentical(func(o *admissionv1.ValidatingWebhookConfiguration) []admissionv1.ValidatingWebhook { return o.Webhooks }),
		}, validatingWebhookRules),
		define[certificatesv1.CertificateSigningRequest](certificatesv1.SchemeGroupVersion, "CertificateSigningRequest", "certificatesigningrequests", Kind{
			ShortNames: []string{"csr"}, Inert: true, ValidateName: pathSegmentName,
			Subresources: []string{"approval", "status"},
		}, signingRequestRules),
		define[rbacv1.ClusterRole](rbacv1.SchemeGroupVersion, "ClusterRole", "clusterroles", Kind{
			CreateOnUpdate: true, ValidateName: pathSegmentName,
		}, clusterRoleRules),
		define[rbacv1.ClusterRoleBinding](rbacv1.SchemeGroupVersion, "ClusterRoleBinding", "clusterrolebindings", Kind{
			CreateOnUpdate: true, ValidateName: pathSegmentName,
		}, clusterRoleBindingRules),
		define[rbacv1.Role](rbacv1.SchemeGroupVersion, "Role", "roles", Kind{
			Namespaced: true, CreateOnUpdate: true, ValidateName: pathSegmentName,
		}, roleRules),
		define[rbacv1.RoleBinding](rbacv1.SchemeGroupVersion, "RoleBinding", "rolebindings", Kind{
			Namespaced: true, CreateOnUpdate: true, ValidateName: pathSegmentName,
		}, roleBindingRules),
	}
}

func storageKinds() []*Kind {
	return []*Kind{
		define[storagev1.CSIDriver](storagev1.SchemeGroupVersion, "CSIDriver", "csidrivers", Kind{
			NeedsResourceVersion: true, DeleteReturnsObject: true,
		}, csiDriverRules),
		define[storagev1.CSINode](storagev1.SchemeGroupVersion, "CSINode", "csinodes", Kind{
			NeedsResourceVersion: true, DeleteReturnsObject: true,
		}),
		define[storagev1.CSIStorageCapacity](storagev1.SchemeGroupVersion, "CSIStorageCapacity", "csistoragecapacities", Kind{
			Namespaced: true, NeedsResourceVersion: true,
		}),
		define[storagev1.StorageClass](storagev1.SchemeGroupVersion, "StorageClass", "storageclasses", Kind{
			ShortNames: []string{"sc"}, DeleteReturnsObject: true,
		}, storageClassRules),
		define[storagev1.VolumeAttachment](storagev1.SchemeGroupVersion, "VolumeAttachment", "volumeattachments", Kind{
			NeedsResourceVersion: true, DeleteReturnsObject: true, Subresources: withStatus, Inert: true,
		}),
		define[storagev1.VolumeAttributesClass](storagev1.SchemeGroupVersion, "VolumeAttributesClass", "volumeattributesclasses", Kind{
			ShortNames: []string{"vac"}, DeleteReturnsObject: true,
		}, attributesClassRules),
	}
}

func otherKinds() []*Kind {
	return []*Kind{
		define[coordinationv1.Lease](coordinationv1.SchemeGroupVersion, "Lease", "leases", Kind{
			Namespaced: true, CreateOnUpdate: true, NeedsResourceVersion: true,
		}, leaseRules),
		define[flowcontrolv1.FlowSchema](flowcontrolv1.SchemeGroupVersion, "FlowSchema", "flowschemas", Kind{
			Subresources: withStatus, Inert: true,
			NextGeneration: whenChanged(func(o *flowcontrolv1.FlowSchema) *flowcontrolv1.FlowSchemaSpec { return &o.Spec }),
		}, flowSchemaRules),
		define[flowcontrolv1.PriorityLevelConfiguration](flowcontrolv1.SchemeGroupVersion, "PriorityLevelConfiguration", "prioritylevelconfigurations", Kind{
			Subresources: withStatus, Inert: true,
			NextGeneration: whenChanged(func(o *flowcontrolv1.PriorityLevelConfiguration) *flowcontrolv1.PriorityLevelConfigurationSpec {
				return &o.Spec
			}),
		}, priorityLevelRules),
		define[nodev1.RuntimeClass](nodev1.SchemeGroupVersion, "RuntimeClass", "runtimeclasses", Kind{
			CreateOnUpdate: true, NeedsResourceVersion: true,
		}, runtimeClassRules),
		define[resourcev1.DeviceClass](resourcev1.SchemeGroupVersion, "DeviceClass", "deviceclasses", Kind{
			DeleteReturnsObject: true,
			NextGeneration:      whenChanged(func(o *resourcev1.DeviceClass) *resourcev1.DeviceClassSpec { return &o.Spec }),
		}),
		define[resourcev1.ResourceClaim](resourcev1.SchemeGroupVersion, "ResourceClaim", "resourceclaims", Kind{
			Namespaced: true, DeleteReturnsObject: true, Subresources: withStatus, Inert: true,
		}, resourceClaimRules),
		define[resourcev1.ResourceClaimTemplate](resourcev1.SchemeGroupVersion, "ResourceClaimTemplate", "resourceclaimtemplates", Kind{
			Namespaced: true, DeleteReturnsObject: true, Inert: true,
		}, resourceClaimTemplateRules),
		define[resourcev1.ResourceSlice](resourcev1.SchemeGroupVersion, "ResourceSlice", "resourceslices", Kind{
			DeleteReturnsObject: true, Inert: true,
			NextGeneration: whenChanged(func(o *resourcev1.ResourceSlice) *resourcev1.ResourceSliceSpec { return &o.Spec }),
		}),
		define[schedulingv1.PriorityClass](schedulingv1.SchemeGroupVersion, "PriorityClass", "priorityclasses", Kind{
			ShortNames:     []string{"pc"},
			NextGeneration: func(_, _ trace.Object) bool { return false },
		}, priorityClassRules),
	}
}
