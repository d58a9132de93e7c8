package programs_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestJobs(t *testing.T) {
	for _, c := range []struct {
		name, conf string
		code       int
		err        string
		facts      counts
	}{
		{name: "default", facts: counts{"task-finished": 4, "executor-registered": 2, "executor-exited reason=dismissed": 2}},
		{name: "stages", conf: "model.stages=3 model.tasks=2 model.stageGap=1min", facts: counts{"task-finished": 6, "task-finished task=2.1": 1}},
		{name: "large results", conf: "model.resultSize=2MB", facts: counts{"task-started": 4, "task-result-lost": 0}},
		{name: "local", conf: "kubernetes.driver.master=local[2] model.resultSize=1g", facts: counts{"task-finished executor=driver": 4, "executor-status": 0}},
		{name: "server", conf: "class=org.apache.spark.sql.connect.service.SparkConnectServer", code: stillGoing, facts: counts{"executor-registered": 2, "task-started": 0}},
		{
			name:  "dynamic",
			conf:  "dynamicAllocation.enabled=true dynamicAllocation.maxExecutors=3 dynamicAllocation.minExecutors=1 model.tasks=9 model.linger=2h",
			code:  stillGoing,
			facts: counts{"task-finished": 9, "executor-registered": 3, "executor-lost": 2, "executor-failed": 0},
		},
		{
			name:  "dynamic from nothing, twice",
			conf:  "dynamicAllocation.enabled=true model.tasks=1 model.stages=2 model.stageGap=5min",
			facts: counts{"task-finished": 2, "executor-registered": 2, "executor-lost": 1},
		},
		{name: "absent cluster", conf: "master=spark://c-master-svc:7077", code: 1, err: "no master answered at spark://c-master-svc:7077", facts: counts{"application-aborted reason=no-master": 1}},
		{name: "bad count", conf: "executor.instances=two", code: 1, err: `spark.executor.instances is "two"`},
		{name: "bad master", conf: "master=yarn", code: 1, err: `spark.master is "yarn"`},
		{name: "bad master URL", conf: "master=spark://c", code: 1, err: "spark://host:port"},
		{name: "bad template", conf: "template={", code: 1, err: "SPARK_EXECUTOR_POD_TEMPLATE"},
		{name: "too many tasks", conf: "model.tasks=20000", code: 1, err: "at most 10000"},
	} {
		t.Run(c.name, func(t *testing.T) {
			simulate(t, "", func(w *world) {
				w.runDriver(c.conf)
				w.advance(time.Hour)
				w.expect(c.facts)
				driver := w.process("driver")
				require.Equal(t, c.code, driver.code, driver.err)
				if c.err != "" {
					require.ErrorContains(t, driver.err, c.err)
				}
				if c.code != stillGoing {
					require.Empty(t, w.pods())
				}
			})
		})
	}
}

func TestIdleDriverOnlyPolls(t *testing.T) {
	simulate(t, "", func(w *world) {
		w.runDriver("model.taskDuration=2h")
		w.advance(time.Minute + time.Second)
		facts, requests := len(w.find("")), len(w.client.Actions())
		w.advance(time.Hour)
		require.Len(t, w.find(""), facts)
		require.Len(t, w.client.Actions(), requests+120)
	})
}

func TestExecutorPodKeepsItsTemplate(t *testing.T) {
	simulate(t, "", func(w *world) {
		w.runDriver(`executor.instances=1 kubernetes.executor.label.team=a decommission.enabled=true kubernetes.executor.terminationGracePeriodSeconds=90
			template={"metadata":{"labels":{"spark-role":"x","own":"b"}},"spec":{"priorityClassName":"high"}}`)
		w.advance(2 * time.Second)
		pod := w.pods()[0]
		require.Equal(t, map[string]string{"team": "a", "own": "b", "spark-role": "executor", "spark-app-selector": "pi", "spark-exec-id": "1"}, pod.Labels)
		require.Equal(t, "high", pod.Spec.PriorityClassName)
		require.Equal(t, corev1.RestartPolicyNever, pod.Spec.RestartPolicy)
		require.EqualValues(t, 90, *pod.Spec.TerminationGracePeriodSeconds)
		require.Equal(t, []string{"/opt/decom.sh"}, pod.Spec.Containers[0].Lifecycle.PreStop.Exec.Command)
	})
}

func TestDecommission(t *testing.T) {
	// The notice comes 4 s into executor 1's second task, when it holds one block.
	const conf = "decommission.enabled=true storage.decommission.enabled=true model.tasks=20 model.taskDuration=10s "
	for _, c := range []struct {
		name, conf, defect string
		facts              counts
	}{
		{name: "correct", facts: counts{
			"executor-noticed": 1, "executor-draining": 1, "task-started executor=1": 2, "task-started": 20,
			"block-moved executor=1 peer=2": 2, "block-lost": 0, "executor-exited executor=1 reason=drained": 1, "executor-failed": 0,
		}},
		{name: "large results are handed over", conf: "model.resultSize=2m", facts: counts{"task-started": 20, "executor-drained": 1}},
		{name: "no peer", conf: "executor.instances=1", facts: counts{"block-unmovable": 2, "block-lost": 2, "task-finished": 22}},
		{name: "task outlasts the grace", conf: "model.taskDuration=2min model.tasks=2", facts: counts{"executor-drained": 0, "task-started": 3}},
		{name: "flag off", conf: "decommission.enabled=false", facts: counts{"executor-noticed": 0, "block-lost": 1}},
		{defect: "decommission-ignored", facts: counts{"executor-noticed": 1, "executor-draining": 0, "task-started executor=1": 5}},
		{defect: "decommission-whole-node", facts: counts{"executor-noticed": 1, "executor-draining": 2}},
		{defect: "decommission-never-exits", facts: counts{"executor-drained": 1, "executor-exited executor=1 reason=terminated": 1, "block-lost": 0}},
		{defect: "blocks-not-migrated", facts: counts{"executor-drained blocks=2": 1, "block-unmovable": 0, "block-lost": 2}},
	} {
		t.Run(c.name+c.defect, func(t *testing.T) {
			simulate(t, c.defect, func(w *world) {
				w.runDriver(conf + c.conf)
				w.advance(15 * time.Second)
				w.delete("pi-exec-1")
				w.advance(time.Hour)
				w.expect(c.facts)
				require.Zero(t, w.process("driver").code)
			})
		})
	}
}

func TestAttachedApplication(t *testing.T) {
	master := func(w *world) { w.run("c-master", nil, "master") }
	worker := func(w *world, name string) { w.run(name, nil, "worker", "spark://c-master-svc:7077") }
	for _, c := range []struct {
		name, conf string
		blocked    bool
		restart    []string
		code       int
		facts      counts
	}{
		{name: "small results pass a closed policy", blocked: true, facts: counts{"executor-registered": 2, "task-started": 4}},
		{name: "large results pass an open one", conf: "model.resultSize=2m", facts: counts{"task-started": 4}},
		{
			name: "a large result times out", conf: "model.resultSize=1025k model.tasks=1", blocked: true, code: 1,
			facts: counts{"task-finished": 4, "task-result-lost reason=timeout": 4, "application-aborted reason=task-failures": 1},
		},
		{name: "master restarts", restart: []string{"c-master"}, facts: counts{"executor-registered": 2, "task-started": 4}},
		{name: "everything restarts", restart: []string{"c-master", "w0", "w1"}, facts: counts{"executor-registered": 4, "task-finished": 4}},
	} {
		t.Run(c.name, func(t *testing.T) {
			simulate(t, "", func(w *world) {
				w.network.drops = func(from, to string) bool { return c.blocked && from == "driver" && strings.HasPrefix(to, "w") }
				worker(w, "w0")
				worker(w, "w1")
				w.runDriver("master=spark://c-master-svc:7077 model.taskDuration=1min " + c.conf)
				w.advance(5 * time.Second)
				master(w)
				w.advance(30 * time.Second)
				for _, name := range c.restart {
					w.process(name).cancel()
				}
				w.advance(20 * time.Second)
				for _, name := range slices.Backward(c.restart) {
					if name == "c-master" {
						master(w)
					} else {
						worker(w, name)
					}
				}
				w.advance(time.Hour)
				w.expect(c.facts)
				require.Equal(t, c.code, w.process("driver").code)
				require.Empty(t, w.client.Actions())
				if lost := w.find("task-result-lost"); len(lost) > 0 {
					require.Equal(t, 495*time.Second, lost[0].at.Sub(w.find("task-finished")[0].at))
				}
			})
		})
	}
}
