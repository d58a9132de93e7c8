package children

import (
	"cmp"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/operator/api"
)

// Cluster lists the children of a cluster, in the order of their creation.
type Cluster struct {
	// Workload is nil unless the cluster is queued.
	Workload *Child
	Members  []Child
}

// ForCluster builds a cluster whose workers admit the given peers. An error means that the spec cannot run.
func ForCluster(cluster *api.SparkCluster, workerPeers []networkingv1.NetworkPolicyPeer) (Cluster, error) {
	name, size := cluster.Name, cluster.Spec.ClusterTolerations.InstanceConfig
	masterService, master, masterErr := member{
		role: api.RoleMaster, name: api.MasterName(name), service: api.MasterServiceName(name),
		spec: cluster.Spec.MasterSpec, replicas: 1,
		ports: []corev1.ServicePort{{Name: "web", Port: 8080}, {Name: "spark", Port: api.MasterPort}, {Name: "rest", Port: 6066}},
	}.build(cluster)
	workerService, worker, workerErr := member{
		role: api.RoleWorker, name: api.WorkerName(name), service: api.WorkerServiceName(name),
		spec: cluster.Spec.WorkerSpec.MemberSpec, replicas: size.InitWorkers, args: []string{api.MasterURL(name)},
		ports: []corev1.ServicePort{{Name: "web", Port: 8081}},
	}.build(cluster)
	scaler, scalerErr := autoscaler(cluster)
	if err := errors.Join(masterErr, workerErr, scalerErr); err != nil {
		return Cluster{}, err
	}

	plan := Cluster{Members: []Child{
		masterService, workerService,
		// The policy comes before the pods that it guards.
		ingressPolicy(clusterMeta(cluster, worker.Name, metav1.ObjectMeta{}), memberLabels(name, api.RoleWorker), workerPeers...),
		{"statefulsets", master}, {"statefulsets", worker},
	}}
	autoscaled := size.MinWorkers < size.MaxWorkers
	if autoscaled {
		plan.Members = append(plan.Members, scaler)
	}
	// A budget over a single worker would block every drain of its node.
	if min(size.InitWorkers, size.MinWorkers) >= 2 {
		plan.Members = append(plan.Members, disruptionBudget(cluster))
	}
	if !Queued(cluster) {
		return plan, nil
	}
	if autoscaled {
		return Cluster{}, errors.New("a queued cluster needs a fixed size: make minWorkers equal to maxWorkers")
	}
	var err error
	plan.Workload, err = workload(cluster, clusterMeta(cluster, api.WorkloadName(api.KindCluster, name), metav1.ObjectMeta{}),
		podSet{api.RoleMaster, 1, master.Spec.Template}, podSet{api.RoleWorker, size.InitWorkers, worker.Spec.Template})
	return plan, err
}

func memberLabels(cluster, role string) map[string]string {
	return map[string]string{api.LabelClusterName: cluster, api.LabelRole: role}
}

func clusterMeta(cluster *api.SparkCluster, name string, user metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: cluster.Namespace, Name: name, Annotations: user.Annotations,
		Labels: merged(user.Labels, map[string]string{api.LabelOperator: api.OperatorName, api.LabelClusterName: cluster.Name}),
	}
}

// member is the master or the workers.
type member struct {
	role, name, service string
	spec                api.MemberSpec
	replicas            int32
	args                []string
	ports               []corev1.ServicePort
}

func (m member) build(cluster *api.SparkCluster) (Child, *appsv1.StatefulSet, error) {
	field := m.role + "Spec."
	spec, specErr := decode[appsv1.StatefulSetSpec](field+"statefulSetSpec", m.spec.StatefulSetSpec)
	meta, metaErr := decode[metav1.ObjectMeta](field+"statefulSetMetadata", m.spec.StatefulSetMetadata)
	serviceSpec, serviceErr := decode[corev1.ServiceSpec](field+"serviceSpec", m.spec.ServiceSpec)
	serviceMeta, serviceMetaErr := decode[metav1.ObjectMeta](field+"serviceMetadata", m.spec.ServiceMetadata)
	if err := errors.Join(specErr, metaErr, serviceErr, serviceMetaErr); err != nil {
		return Child{}, nil, err
	}

	version, selector := cluster.Spec.RuntimeVersions.SparkVersion, memberLabels(cluster.Name, m.role)
	labels := merged(selector, map[string]string{api.LabelVersion: version})
	meta.Labels, serviceMeta.Labels = merged(meta.Labels, labels), merged(serviceMeta.Labels, labels)
	spec.Replicas, spec.ServiceName = &m.replicas, m.service
	spec.Selector = &metav1.LabelSelector{MatchLabels: selector}
	spec.PodManagementPolicy = cmp.Or(spec.PodManagementPolicy, appsv1.ParallelPodManagement)
	spec.Template.Labels = merged(spec.Template.Labels, labels)

	pod, conf := &spec.Template.Spec, resolveImages(cluster.Spec.SparkConf, version)
	pod.TerminationGracePeriodSeconds = cmp.Or(pod.TerminationGracePeriodSeconds, new(int64(0)))
	program := container(pod, m.role)
	program.Image = cmp.Or(program.Image, conf[confImage])
	program.Args = append([]string{m.role}, m.args...)
	setJSONEnv(program, api.EnvSparkConf, confJSON(conf))

	service := headlessService(clusterMeta(cluster, m.service, serviceMeta), serviceSpec, selector, m.ports...)
	return service, &appsv1.StatefulSet{ObjectMeta: clusterMeta(cluster, m.name, meta), Spec: spec}, nil
}

func autoscaler(cluster *api.SparkCluster) (Child, error) {
	spec, err := decode[autoscalingv2.HorizontalPodAutoscalerSpec]("workerSpec.horizontalPodAutoscalerSpec",
		cluster.Spec.WorkerSpec.HorizontalPodAutoscalerSpec)
	workers, size := api.WorkerName(cluster.Name), cluster.Spec.ClusterTolerations.InstanceConfig
	spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "StatefulSet", Name: workers}
	// The API server refuses a minimum of zero.
	spec.MinReplicas, spec.MaxReplicas = new(max(size.MinWorkers, 1)), size.MaxWorkers
	return Child{"horizontalpodautoscalers", &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: clusterMeta(cluster, workers+"-hpa", metav1.ObjectMeta{}), Spec: spec,
	}}, err
}

func disruptionBudget(cluster *api.SparkCluster) Child {
	return Child{"poddisruptionbudgets", &policyv1.PodDisruptionBudget{
		ObjectMeta: clusterMeta(cluster, api.WorkerName(cluster.Name)+"-pdb", metav1.ObjectMeta{}),
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt32(1)),
			Selector:     &metav1.LabelSelector{MatchLabels: memberLabels(cluster.Name, api.RoleWorker)},
			// Workers that cannot start must not hold up a drain.
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}}
}
