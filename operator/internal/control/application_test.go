package control_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/operator/internal/children"
	"github.com/squall/squall/operator/internal/kueue"
)

const (
	started   = "phase: Running, containerStatuses: [{name: spark-kubernetes-driver, ready: true}]"
	ready     = started + ", conditions: [{type: Ready, status: 'True'}]"
	succeeded = "phase: Succeeded"
	failed    = "phase: Failed"
	requested = "Submitted DriverRequested "
	running   = requested + "DriverStarted DriverReady RunningHealthy"
	maxInt64  = "9223372036854775807"
)

var forbidden = apierrors.NewForbidden(corev1.Resource("pods"), "", errors.New("no quota"))

func TestOutcomes(t *testing.T) {
	exited := "phase: Running, containerStatuses: [{name: spark-kubernetes-driver, state: {terminated: {exitCode: %d}}}]"
	for name, test := range map[string]struct{ tolerations, status, history, message string }{
		"server":          {"", ready, running, "running"},
		"success":         {"", succeeded, requested + "Succeeded ResourceReleased", "finished"},
		"sidecar remains": {"", fmt.Sprintf(exited, 0), requested + "Succeeded ResourceReleased", "finished"},
		"crash":           {"", fmt.Sprintf(exited, 11), requested + "Failed ResourceReleased", "code 11"},
		"restarted":       {"", "containerStatuses: [{name: spark-kubernetes-driver, restartCount: 1}]", requested + "Failed ResourceReleased", "restarted"},
		"init":            {"", "initContainerStatuses: [{name: setup, state: {terminated: {exitCode: 1}}}]", requested + "Failed ResourceReleased", "setup exited"},
		"evicted":         {"", failed + ", reason: Evicted, message: low disk", requested + "DriverEvicted ResourceReleased", "low disk"},
		"image": {"", "containerStatuses: [{name: spark-kubernetes-driver, state: {waiting: {reason: ImagePullBackOff}}}]",
			requested + "DriverStartTimedOut ResourceReleased", "ImagePullBackOff"},
		"unschedulable": {"", "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]",
			requested + "DriverStartTimedOut ResourceReleased", "Unschedulable"},
		"never ready":       {"", started, requested + "DriverStarted DriverReadyTimedOut ResourceReleased", "5m0s"},
		"no executors":      {"instanceConfig: {initExecutors: 2}", ready, requested + "DriverStarted DriverReady ExecutorsStartTimedOut ResourceReleased", "0 of"},
		"time-out off":      {"applicationTimeoutConfig: {driverStartTimeoutMillis: 0}", "", "Submitted DriverRequested", ""},
		"huge time-out":     {"applicationTimeoutConfig: {driverStartTimeoutMillis: " + maxInt64 + "}", "", "Submitted DriverRequested", ""},
		"huge TTL":          {"ttlAfterStopMillis: " + maxInt64, failed, requested + "Failed ResourceReleased", ""},
		"retained":          {"resourceRetainPolicy: OnFailure", failed, requested + "Failed TerminatedWithoutReleaseResources", "Failed"},
		"not retained":      {"resourceRetainPolicy: OnFailure", succeeded, requested + "Succeeded ResourceReleased", ""},
		"restarts outrank":  {"resourceRetainPolicy: Always, restartConfig: {restartPolicy: OnFailure}", succeeded, requested + "Succeeded ResourceReleased", ""},
		"retained for long": {"resourceRetainPolicy: Always, resourceRetainDurationMillis: 60000", failed, requested + "Failed TerminatedWithoutReleaseResources ResourceReleased", ""},
	} {
		inWorld(t, name, func(w *world) {
			w.submit(test.tolerations)
			w.report(w.driver(), test.status)
			w.run(6 * time.Minute)
			assert.Equal(w, test.history, w.history())
			assert.Contains(w, w.app().Status.CurrentState.Message, test.message)
			assert.Equal(w, w.state() != api.ResourceReleased, w.exists("pi-0-driver", &corev1.Pod{}))

			w.requests = nil
			w.run(time.Hour)
			assert.Empty(w, w.requests, "it goes quiet")
			w.deleteApp()
			w.run(5 * time.Second)
			assert.False(w, w.exists("pi", &api.SparkApplication{}) || w.exists("pi-0-driver", &corev1.Pod{}))
		})
	}
}

func TestRestarts(t *testing.T) {
	for name, test := range map[string]struct {
		config, status string
		runs           int
	}{
		"always":              {"restartPolicy: Always", succeeded, 4},
		"no end":              {"restartPolicy: Always, maxRestartAttempts: " + maxInt64, succeeded, 6},
		"on failure":          {"restartPolicy: OnFailure, maxRestartAttempts: 1", failed, 2},
		"not infrastructure":  {"restartPolicy: OnInfrastructureFailure", failed, 1},
		"failure limit":       {"restartPolicy: Always, maxRestartOnFailure: 2", failed, 3},
		"counter reset":       {"restartPolicy: Always, restartCounterResetMillis: 500", failed, 6},
		"back-off is not run": {"restartPolicy: Always, restartCounterResetMillis: 20000", failed, 4},
		"failure back-off":    {"restartPolicy: Always, restartBackoffMillisForFailure: " + maxInt64, failed, 1},
	} {
		inWorld(t, name, func(w *world) {
			w.submit("restartConfig: {" + test.config + "}")
			for run := 1; run < 6 && w.state() == api.DriverRequested; run++ {
				w.report(w.driver(), test.status)
				w.run(25 * time.Second)
				require.Equal(w, run, w.count("create Pod"), "the back-off is not over")
				w.run(10 * time.Second)
			}
			assert.Equal(w, test.runs, w.count("create Pod"))
			if status := w.app().Status; test.runs > 1 {
				assert.Len(w, status.PreviousAttemptSummary.StateTransitionHistory, 3)
				assert.Equal(w, api.ScheduledToRestart, status.StateTransitionHistory[fmt.Sprint(3*(test.runs-1))].CurrentStateSummary)
			}
		})
	}
}

func TestExecutorsSteerTheState(t *testing.T) {
	inWorld(t, "", func(w *world) {
		w.submit("instanceConfig: {initExecutors: 2, minExecutors: 2, maxExecutors: 3}")
		w.report(w.driver(), ready)
		var pods []*corev1.Pod
		for i, want := range []api.StateName{api.InitializedBelowThresholdExecutors, api.RunningWithPartialCapacity, api.RunningHealthy} {
			pods = append(pods, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
				Namespace: "ns", Name: fmt.Sprint("exec-", i), Labels: children.RoleLabels("pi-0", api.RoleExecutor),
				OwnerReferences: []metav1.OwnerReference{{UID: w.driver().UID, Controller: new(true)}},
			}})
			require.NoError(w, w.server.Create(w.Context(), pods[i]))
			w.report(pods[i], ready)
			assert.Equal(w, want, w.state())
		}
		w.report(pods[0], failed)
		for range 40 {
			w.report(pods[1], ready)
			w.report(pods[1], failed)
		}
		w.run(time.Hour)
		assert.Equal(w, api.RunningWithBelowThresholdExecutors, w.state())
		assert.Len(w, w.app().Status.StateTransitionHistory, 64)
	})
}

// Each request of a whole life fails in turn, and the operator then restarts.
func TestAnyRequestMayFail(t *testing.T) {
	life := func(w *world) {
		w.create(&api.SparkApplication{}, queued, "configMapSpecs: [{name: extra}], applicationTolerations: {ttlAfterStopMillis: 60000}")
		for range 20 {
			w.restart()
			w.run(2 * time.Second)
		}
		uid := w.driver().UID
		w.report(w.driver(), ready)
		w.run(15 * time.Second)
		assert.Equal(w, uid, get(w, "pi-0-driver-svc", &corev1.Service{}).OwnerReferences[0].UID)
		w.report(w.driver(), succeeded)
		w.run(30 * time.Second)
		assert.Equal(w, running+" Succeeded ResourceReleased", w.history())
		assert.False(w, w.exists("pi-0-driver", &corev1.Pod{}) || w.exists("extra", &corev1.ConfigMap{}) || w.exists("sparkapplication-pi", &kueue.Workload{}))
		assert.Equal(w, 7, w.created, "each object is created once")
		w.run(2 * time.Minute)
		assert.False(w, w.exists("pi", &api.SparkApplication{}))
	}
	var requests []string
	inWorld(t, "no fault", func(w *world) { life(w); requests = w.requests })
	for index, request := range requests {
		for name, err := range map[string]error{"lost": errors.New("reset"), "reply lost": errReplyLost, "429": throttled} {
			inWorld(t, request+" "+name, func(w *world) {
				w.fault = func(string) error {
					if len(w.requests) == index+1 {
						return err
					}
					return nil
				}
				life(w)
			})
		}
	}
}

func TestStaleCache(t *testing.T) {
	inWorld(t, "a driver that the cache lacks is not lost", func(w *world) {
		w.stale["Pod/pi-0-driver"] = nil
		w.submit("")
		w.report(w.driver(), ready)
		w.run(10 * time.Minute)
		assert.Equal(w, running, w.history())
		require.NoError(w, w.server.Delete(w.Context(), w.driver()))
		w.run(20 * time.Second)
		assert.Equal(w, running+" Failed ResourceReleased", w.history())
	})
	inWorld(t, "a time-out needs a live view", func(w *world) {
		w.submit("")
		w.stale["Pod/pi-0-driver"] = w.driver()
		w.report(w.driver(), ready)
		w.run(10 * time.Minute)
		assert.Equal(w, running, w.history())
	})
	inWorld(t, "a success survives the deletion of its pod", func(w *world) {
		w.submit("")
		pod := w.driver()
		require.NoError(w, w.server.Delete(w.Context(), pod))
		pod.Status.Phase = corev1.PodSucceeded
		w.stale["Pod/pi-0-driver"] = pod
		w.run(time.Second)
		assert.Equal(w, requested+"Succeeded ResourceReleased", w.history())
	})
	inWorld(t, "a finished job does not run again", func(w *world) {
		w.fail("create Pod", 1, throttled)
		w.submit("")
		submitted := w.app()
		w.run(time.Minute)
		w.report(w.driver(), succeeded)
		w.stale["SparkApplication/pi"] = submitted
		w.run(time.Minute)
		assert.False(w, w.exists("pi-0-driver", &corev1.Pod{}))
	})
	inWorld(t, "an earlier namesake deletes nothing", func(w *world) {
		w.fail("create Pod", 1, throttled)
		w.submit("")
		earlier := w.app()
		w.deleteApp()
		w.submit("")
		w.run(time.Minute)
		w.stale["SparkApplication/pi"] = earlier
		w.run(time.Minute)
		assert.Zero(w, w.count("delete"))
	})
}

func TestNamesInUse(t *testing.T) {
	inWorld(t, "leftovers are replaced", func(w *world) {
		w.submit("")
		w.deleteApp()
		w.submit("")
		w.run(time.Minute)
		assert.Equal(w, api.DriverRequested, w.state())
		assert.True(w, metav1.IsControlledBy(get(w, "pi-0-driver-svc", &corev1.Service{}), w.driver()))
		assert.Equal(w, 2, w.count("create Service"))
	})
	for message, meta := range map[string]metav1.ObjectMeta{
		"belongs to something else": {},
		"deletion does not finish":  {Labels: map[string]string{api.LabelAppName: "pi"}, Finalizers: []string{"example.com/hold"}},
	} {
		inWorld(t, message, func(w *world) {
			meta.Namespace, meta.Name = "ns", "pi-0-driver"
			require.NoError(w, w.server.Create(w.Context(), &corev1.Pod{ObjectMeta: meta}))
			w.submit("")
			w.run(6 * time.Minute)
			assert.Equal(w, "Submitted SchedulingFailure ResourceReleased", w.history())
			assert.Contains(w, w.app().Status.CurrentState.Message, message)
			assert.Equal(w, len(meta.Labels), w.count("delete"))
		})
	}
}

func TestDriverThatNeverFinishesDeleting(t *testing.T) {
	inWorld(t, "", func(w *world) {
		w.submit("")
		pod := w.driver()
		pod.Finalizers = []string{"example.com/lost-node"}
		require.NoError(w, w.server.Update(w.Context(), pod))
		w.report(pod, ready)
		require.NoError(w, w.server.Delete(w.Context(), pod))
		w.run(5 * time.Minute)
		assert.Equal(w, api.Failed, w.state())
		assert.Zero(w, w.count("force"))
		w.fail("force", 1, errReplyLost)
		w.run(30*time.Second + time.Millisecond)
		assert.NotZero(w, w.count("force Pod"))
	})
}

func TestHeldBack(t *testing.T) {
	inWorld(t, "suspended", func(w *world) {
		w.create(&api.SparkApplication{}, nil, "suspend: true")
		w.run(time.Hour)
		assert.Equal(w, "Submitted", w.history())
	})
	inWorld(t, "not yet admitted", func(w *world) {
		w.create(&api.SparkApplication{}, queued, "")
		w.run(time.Second)
		assert.Equal(w, 1, w.count("create"))
		w.run(2 * time.Second)
		assert.Equal(w, api.DriverRequested, w.state())
	})
	for name, err := range map[string]error{"throttled": throttled, "refused": forbidden} {
		inWorld(t, "a Workload that is "+name+" fails nothing", func(w *world) {
			w.fail("create Workload", 7, err)
			w.create(&api.SparkApplication{}, queued, "")
			w.run(5 * time.Minute)
			assert.Equal(w, "Submitted DriverRequested", w.history())
		})
	}
	inWorld(t, "no Kueue", func(w *world) {
		w.reconciler.HasKueue = false
		w.create(&api.SparkApplication{}, queued, "")
		w.run(time.Second)
		assert.Contains(w, w.app().Status.CurrentState.Message, "Kueue was not installed")
	})
}
