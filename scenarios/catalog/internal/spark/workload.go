package spark

import (
	"fmt"
	"time"

	"pgregory.net/rapid"

	"github.com/squall/squall/internal/even"
	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/scenarios"
)

// draft is a scenario being drawn.
type draft struct {
	scenarios.Scenario
	t         *rapid.T
	namespace string
}

// A theme is one way in which Spark is used. Some bring the trouble that their
// users meet, as faults; the search draws more.
type theme struct {
	weight int
	draw   func(*draft)
}

var themes = []theme{
	{18, (*draft).everyday},
	{8, (*draft).standalone},
	{30, (*draft).busyAPIServer},
	{26, (*draft).troubledExecutors},
	{12, (*draft).spotInstances},
	{6, (*draft).waitingClient},
}

func drawScenario(t *rapid.T) scenarios.Scenario {
	var choices []func(*draft)
	for _, theme := range themes {
		for range theme.weight {
			choices = append(choices, theme.draw)
		}
	}
	d := &draft{t: t, namespace: even.OneOf(t, "", "", "", "", "team-a")}
	even.OneOf(t, choices...)(d)
	return d.Scenario
}

func (d *draft) chance(percent int) bool { return even.Chance(d.t, percent) }

func (d *draft) seconds(choices ...int) time.Duration {
	return time.Duration(even.OneOf(d.t, choices...)) * time.Second
}

func (d *draft) step(step scenarios.Step) { d.Steps = append(d.Steps, step) }

func (d *draft) apply(r resource) {
	d.Manifests = append(d.Manifests, r.Unstructured)
	d.step(scenarios.Step{Apply: r.title()})
}

// wait makes the last step wait.
func (d *draft) wait(wait time.Duration) { d.Steps[len(d.Steps)-1].Wait = wait }

// everyday has one or two applications of any sort, and a user who changes their mind.
func (d *draft) everyday() {
	var apps []resource
	for i := range even.OneOf(d.t, 1, 1, 1, 2) {
		app := d.anyApplication(fmt.Sprintf("job%d", i+1))
		d.apply(app)
		apps = append(apps, app)
	}
	if d.chance(8) {
		d.step(scenarios.Step{Churn: apps[0].title(), Times: 1, Lifetime: even.OneOf(d.t, 20*time.Millisecond, 3*time.Second)})
		return
	}
	d.meddle(even.OneOf(d.t, apps...))
}

// standalone has a cluster and an application attached to it, in either order.
func (d *draft) standalone() {
	cluster, app := d.cluster("shared"), d.application("query")
	app.conf("spark.master", api.MasterURL(cluster.GetName()))
	if d.chance(50) {
		app.conf("spark.model.resultSize", "2m")
	}
	d.policies(app)
	first, second := cluster, app
	if d.chance(20) {
		first, second = app, cluster
	}
	d.apply(first)
	d.wait(d.seconds(0, 10))
	d.apply(second)
	d.meddle(even.OneOf(d.t, cluster, app))
}

// meddle deletes an object, puts a namesake in its place, or leaves it alone.
func (d *draft) meddle(r resource) {
	if d.chance(50) {
		return
	}
	d.wait(even.OneOf(d.t, 10*time.Millisecond, 60*time.Millisecond, time.Second, 6*time.Second, 12*time.Second, time.Minute))
	d.step(scenarios.Step{Delete: r.title()})
	if d.chance(60) {
		d.step(scenarios.Step{Apply: r.title()})
	}
}

func (d *draft) application(name string) resource {
	app := newResource(api.KindApplication, d.namespace, name)
	app.set("org.apache.spark.examples.SparkPi", "mainClass")
	return app
}

func (d *draft) anyApplication(name string) resource {
	app := d.application(name)
	switch even.Int(d.t, 8) {
	case 0:
		app.conf("spark.kubernetes.driver.master", "local[2]")
	case 1:
		app.set("org.apache.spark.sql.connect.service.SparkConnectServer", "mainClass")
		app.count("spark.executor.instances", 1)
	case 2, 3:
		app.conf("spark.dynamicAllocation.enabled", "true")
		app.count("spark.dynamicAllocation.minExecutors", even.Int(d.t, 2))
		app.count("spark.dynamicAllocation.maxExecutors", even.OneOf(d.t, 2, 3))
		app.count("spark.model.stages", 2)
		app.conf("spark.model.stageGap", even.OneOf(d.t, "0s", "70s"))
	case 4:
		app.queue()
	case 5:
		app.conf("spark.model.resultSize", "2m")
	case 6:
		app.tolerate(map[string]any{"initExecutors": int64(1), "minExecutors": int64(1), "maxExecutors": int64(2)}, "instanceConfig")
		app.conf("spark.model.taskDuration", "20s")
	}
	if d.chance(20) {
		app.conf("spark.kubernetes."+even.OneOf(d.t, api.RoleDriver, api.RoleExecutor)+".label."+injectLabel, "true")
	}
	if d.chance(15) {
		app.set([]any{map[string]any{"name": name + "-settings", "data": map[string]any{"level": "info"}}}, "configMapSpecs")
	}
	d.policies(app)
	return app
}

// policies draws what follows a run: a restart, retention, a time to live.
func (d *draft) policies(app resource) {
	switch even.Int(d.t, 8) {
	case 0, 1:
		policy := even.OneOf(d.t, api.RestartOnFailure, api.RestartOnFailure, api.RestartOnInfrastructureFailure, api.RestartAlways)
		app.tolerate(string(policy), "restartConfig", "restartPolicy")
		app.tolerate(1, "restartConfig", "maxRestartAttempts")
	case 2:
		app.tolerate(string(even.OneOf(d.t, api.RetainAlways, api.RetainOnFailure)), "resourceRetainPolicy")
		if d.chance(50) {
			app.tolerate(60_000, "resourceRetainDurationMillis")
		}
	}
	if d.chance(12) {
		app.tolerate(even.OneOf(d.t, 0, 30_000, 180_000), "ttlAfterStopMillis")
	}
}

func (d *draft) cluster(name string) resource {
	cluster := newResource(api.KindCluster, d.namespace, name)
	workers := even.OneOf(d.t, 1, 1, 2)
	for _, field := range []string{"initWorkers", "minWorkers", "maxWorkers"} {
		cluster.set(workers, "clusterTolerations", "instanceConfig", field)
	}
	if d.chance(25) {
		cluster.queue()
	}
	return cluster
}
