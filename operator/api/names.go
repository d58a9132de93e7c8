package api

import (
	"crypto/sha256"
	"fmt"
	"math/big"
	"strings"
)

// Label keys.
const (
	LabelOperator    = "spark.operator/name"
	LabelAppName     = "spark.operator/spark-app-name"
	LabelClusterName = "spark.operator/spark-cluster-name"
	LabelRole        = "spark-role"
	LabelAppID       = "spark-app-selector"
	LabelExecutorID  = "spark-exec-id"
	LabelVersion     = "spark-version"
	// LabelQueue on an application or cluster makes it wait for Kueue's admission.
	LabelQueue = "kueue.x-k8s.io/queue-name"
)

// OperatorName is the value of LabelOperator.
const OperatorName = "spark-kubernetes-operator"

// Values of LabelRole. A role is also the first argument of its container.
const (
	RoleDriver   = "driver"
	RoleExecutor = "executor"
	RoleMaster   = "master"
	RoleWorker   = "worker"
)

// Container names.
const (
	DriverContainer   = "spark-kubernetes-driver"
	ExecutorContainer = "spark-kubernetes-executor"
	MasterContainer   = "master"
	WorkerContainer   = "worker"
)

// Environment variables that configure the Spark programs.
const (
	// EnvSparkConf holds the whole Spark configuration as a JSON map of strings.
	EnvSparkConf = "SPARK_CONF_JSON"
	// EnvExecutorTemplate holds the executors' pod template as JSON, if there is one.
	EnvExecutorTemplate = "SPARK_EXECUTOR_POD_TEMPLATE"
)

// Ports of the Spark programs.
const (
	DriverPort = 7078
	MasterPort = 7077
)

// ApplicationFinalizer holds an application until its pods are gone.
const ApplicationFinalizer = "sparkapplications.spark.apache.org/finalizer"

// AppID names one attempt of an application. It holds no UID, so an
// application that is deleted and created again reuses every name.
func AppID(namespace, name string, attempt int64) string {
	const maxLength, keptLength, hashLength = 46, 9, 36
	id := fmt.Sprintf("%s-%d", name, attempt)
	if len(id) <= maxLength {
		return id
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%d", namespace, name, attempt))
	digits := strings.Repeat("0", hashLength) + new(big.Int).SetBytes(sum[:]).Text(36)
	return id[:keptLength] + "-" + digits[len(digits)-hashLength:]
}

// AppID returns the id of the current attempt.
func (a *SparkApplication) AppID() string {
	return AppID(a.Namespace, a.Name, a.Status.CurrentAttemptSummary.AttemptInfo.ID)
}

// DriverPodName names the driver pod.
func DriverPodName(appID string) string { return appID + "-driver" }

// DriverServiceName names the Service through which executors reach the driver.
func DriverServiceName(appID string) string { return appID + "-driver-svc" }

// DriverConfigMapName names the ConfigMap that records the driver's configuration.
func DriverConfigMapName(appID string) string { return appID + "-spark-drv-conf-map" }

// ExecutorPolicyName names the NetworkPolicy over an application's executors.
func ExecutorPolicyName(appID string) string { return appID + "-policy" }

// MasterName names the master's StatefulSet.
func MasterName(cluster string) string { return cluster + "-master" }

// WorkerName names the workers' StatefulSet and NetworkPolicy.
func WorkerName(cluster string) string { return cluster + "-worker" }

// MasterServiceName names the master's Service.
func MasterServiceName(cluster string) string { return MasterName(cluster) + "-svc" }

// WorkerServiceName names the workers' Service.
func WorkerServiceName(cluster string) string { return WorkerName(cluster) + "-svc" }

// MasterURL is the value of spark.master that attaches an application to a cluster.
func MasterURL(cluster string) string {
	return fmt.Sprintf("spark://%s:%d", MasterServiceName(cluster), MasterPort)
}

// WorkloadName names the Kueue Workload of an application or cluster.
func WorkloadName(kind, name string) string { return strings.ToLower(kind) + "-" + name }
