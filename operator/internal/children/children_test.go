package children

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/operator/internal/kueue"
)

func parse[T any](t *testing.T, queue, spec string) *T {
	object := new(T)
	require.NoError(t, yaml.Unmarshal([]byte("{metadata: {name: x, namespace: ns, labels: {"+api.LabelQueue+": '"+queue+"'}},"+
		" spec: {runtimeVersions: {sparkVersion: 4.2.0}, "+spec+"}}"), object))
	return object
}

func names(all []Child) string {
	var names []string
	for _, child := range all {
		names = append(names, child.Object.GetName())
	}
	return strings.Join(names, " ")
}

func TestDriverPod(t *testing.T) {
	plan, err := ForApplication(parse[api.SparkApplication](t, "q", `mainClass: Pi, jars: pi.jar, driverArgs: ["9"],
  sparkConf: {spark.kubernetes.container.image: "s:{{SPARK_VERSION}}", spark.app.id: mine, cost: "$$(A)"},
  driverSpec: {podTemplateSpec: {metadata: {labels: {spark-role: mine}}, spec: {restartPolicy: Always, containers: [{name: logs}]}}},
  executorSpec: {podTemplateSpec: {spec: {future: 1}}}`))
	require.NoError(t, err)
	pod := plan.Driver.Object.(*corev1.Pod)
	assert.Equal(t, api.RoleDriver, pod.Labels[api.LabelRole])
	assert.Equal(t, corev1.RestartPolicyNever, pod.Spec.RestartPolicy)
	require.Len(t, pod.Spec.Containers, 2)
	driver := pod.Spec.Containers[0]
	assert.Equal(t, "s:4.2.0", driver.Image)
	assert.Equal(t, []string{"driver", "--class", "Pi", "pi.jar", "9"}, driver.Args)
	assert.Equal(t, corev1.EnvVar{Name: api.EnvExecutorTemplate, Value: `{"spec":{"future":1}}`}, driver.Env[1])
	assert.NotContains(t, driver.Env[0].Value, "$")
	var conf map[string]string
	require.NoError(t, json.Unmarshal([]byte(driver.Env[0].Value), &conf))
	assert.Equal(t, map[string]string{
		"cost": "$$(A)", "spark.app.id": "x-0", "spark.app.name": "x",
		"spark.driver.host": "x-0-driver-svc.ns.svc", "spark.driver.port": "7078",
		"spark.kubernetes.container.image": "s:4.2.0", "spark.kubernetes.namespace": "ns",
		"spark.kubernetes.driver.pod.name": "x-0-driver", "spark.kubernetes.executor.deleteOnTermination": "false",
		"spark.kubernetes.executor.label.spark.operator/name":           api.OperatorName,
		"spark.kubernetes.executor.label.spark.operator/spark-app-name": "x",
	}, conf)
	assert.Equal(t, "x-0-spark-drv-conf-map x-0-driver-svc x-0-policy", names(plan.AfterDriver))
	assert.EqualValues(t, 2, plan.Workload.Object.(*kueue.Workload).Spec.PodSets[1].Count)
}

func TestAttachedApplicationHasNoExecutorPods(t *testing.T) {
	plan, err := ForApplication(parse[api.SparkApplication](t, "q", "sparkConf: {spark.master: 'spark://c-master-svc:7077'}"))
	require.NoError(t, err)
	assert.Equal(t, "x-0-spark-drv-conf-map x-0-driver-svc", names(plan.AfterDriver))
	assert.Len(t, plan.Workload.Object.(*kueue.Workload).Spec.PodSets, 1)
	assert.Equal(t, "apache/spark:4.2.0", plan.Driver.Object.(*corev1.Pod).Spec.Containers[0].Image)
}

func TestSpecsThatCannotRun(t *testing.T) {
	for spec, want := range map[string]string{
		"deploymentMode: ClientMode":                             "ClientMode",
		"driverSpec: {podTemplateSpec: {spec: {containers: 1}}}": "spec.driverSpec.podTemplateSpec",
		"executorSpec: {podTemplateSpec: {spec: []}}":            "spec.executorSpec.podTemplateSpec",
		"sparkConf: {spark.dynamicAllocation.enabled: 'true'}":   "fixed size",
		"sparkConf: {spark.executor.instances: '-1'}":            "spark.executor.instances",
	} {
		_, err := ForApplication(parse[api.SparkApplication](t, "q", spec))
		assert.ErrorContains(t, err, want)
	}
	for spec, want := range map[string]string{
		"workerSpec: {statefulSetSpec: {replicas: many}}":       "spec.workerSpec.statefulSetSpec",
		"clusterTolerations: {instanceConfig: {maxWorkers: 2}}": "fixed size",
	} {
		_, err := ForCluster(parse[api.SparkCluster](t, "q", spec), nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestClusterMembers(t *testing.T) {
	for size, extra := range map[string]string{
		"initWorkers: 1, minWorkers: 1, maxWorkers: 1": "",
		"initWorkers: 3, minWorkers: 1, maxWorkers: 3": " x-worker-hpa",
		"initWorkers: 2, minWorkers: 2, maxWorkers: 2": " x-worker-pdb",
	} {
		plan, err := ForCluster(parse[api.SparkCluster](t, "", "clusterTolerations: {instanceConfig: {"+size+"}},"+
			" workerSpec: {statefulSetSpec: {template: {spec: {containers: [{name: worker, env: [{name: A}]}]}}}}"), nil)
		require.NoError(t, err)
		assert.Equal(t, "x-master-svc x-worker-svc x-worker x-master x-worker"+extra, names(plan.Members))
		workers := plan.Members[4].Object.(*appsv1.StatefulSet).Spec
		assert.Subset(t, workers.Template.Labels, workers.Selector.MatchLabels)
		require.Len(t, workers.Template.Spec.Containers, 1)
		assert.Equal(t, []string{"worker", "spark://x-master-svc:7077"}, workers.Template.Spec.Containers[0].Args)
		assert.Len(t, workers.Template.Spec.Containers[0].Env, 2)
	}
}
