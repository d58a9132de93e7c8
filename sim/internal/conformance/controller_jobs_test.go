package conformance

import "fmt"

const jobOnANode = `template: {spec: {nodeName: $ns, restartPolicy: Never, ` + oneContainer + `}}`

func (s *session) jobHas(conditions ...func(*reply) bool) {
	s.settled("jobs/a", conditions...).pick("status")
	s.snapshot("pods").pick("*.status.phase", "*.metadata.finalizers", "*.metadata.deletionGracePeriodSeconds")
}

func jobEnded(how string) func(*reply) bool {
	return func(r *reply) bool {
		return r.text(fmt.Sprintf("status.conditions.%d.type", max(r.count("status.conditions")-1, 0))) == how
	}
}

func exitedWith(code int) string {
	return fmt.Sprintf(`status: {phase: Failed, containerStatuses: [{name: c, image: i, imageID: i, state: {terminated: {exitCode: %d}}}]}`, code)
}

var jobCases = []testCase{
	{name: "job-completes-in-waves", play: func(s *session) {
		s.given("jobs", withSpec("a", `completions: 3, parallelism: 2, `+jobTemplate))
		s.jobHas(has("status.active", "2"))
		s.snapshot("pods").pick("0")
		s.setPending(2, podSucceeded)
		s.jobHas(has("status.succeeded", "2"))
		last := s.pendingPods(1)[0]
		s.setPod(last, podIsReady)
		s.jobHas(has("status.ready", "1"))
		s.setPod(last, podSucceeded)
		s.jobHas(jobEnded("Complete"))
	}},
	{name: "job-work-queue", play: func(s *session) {
		s.given("jobs", withSpec("a", `parallelism: 2, `+jobTemplate))
		s.setPod(s.pendingPods(2)[0], podSucceeded)
		s.jobHas(has("status.succeeded", "1"))
		s.setPending(1, podFailed)
		s.jobHas(jobEnded("Complete"))
	}},
	{name: "job-indexed", play: func(s *session) {
		s.given("jobs", withSpec("a", `completions: 4, parallelism: 2, completionMode: Indexed, `+jobTemplate))
		s.settled("pods", holding(2)).pick("1")
		s.setPending(2, podSucceeded)
		s.jobHas(has("status.succeeded", "2"))
		s.setPod(s.pendingPods(2)[1], podSucceeded)
		s.jobHas(has("status.succeeded", "3"))
		s.setPending(1, podSucceeded)
		s.jobHas(jobEnded("Complete"))
	}},
	{name: "job-backs-off-then-fails", play: func(s *session) {
		s.given("jobs", withSpec("a", `backoffLimit: 1, `+jobTemplate))
		s.setPending(1, podFailed)
		s.jobHas(has("status.failed", "1"))
		s.setPending(1, podFailed)
		s.jobHas(jobEnded("Failed"))
	}},
	{name: "job-restarts-count-against-the-limit", play: func(s *session) {
		s.given("jobs", withSpec("a", `backoffLimit: 2, template: {spec: {restartPolicy: OnFailure, `+oneContainer+`}}`))
		s.setPending(1, `status: {phase: Running, containerStatuses: [{name: c, image: i, imageID: i, restartCount: 2}]}`)
		s.jobHas(jobEnded("Failed"))
	}},
	{name: "job-deadline-waits-for-pods", play: func(s *session) {
		s.givenNode()
		s.given("jobs", withSpec("a", `activeDeadlineSeconds: 3, `+jobOnANode))
		s.jobHas(jobEnded("FailureTarget"))
		s.remove("pods", `{gracePeriodSeconds: 0}`)
		s.jobHas(jobEnded("Failed"))
	}},
	{name: "job-suspends-and-resumes", play: func(s *session) {
		s.given("jobs", withSpec("a", `suspend: true, `+jobTemplate))
		s.jobHas(jobEnded("Suspended"))
		s.arrange("jobs/a", `spec: {suspend: false}`)
		s.jobHas(has("status.active", "1"))
		s.arrange("jobs/a", `spec: {suspend: true}`)
		s.jobHas(has("status.active", ""), has("status.terminating", "0"))
	}},
	{name: "job-replaces-a-terminating-pod", play: func(s *session) {
		s.givenNode()
		s.given("jobs", withSpec("a", jobOnANode))
		s.remove("pods/"+s.pendingPods(1)[0], "")
		s.pendingPods(1)
		s.jobHas(has("status.active", "1"))
	}},
	{name: "job-replaces-only-a-failed-pod", play: func(s *session) {
		s.givenNode()
		s.given("jobs", withSpec("a", `podReplacementPolicy: Failed, `+jobOnANode))
		pod := s.pendingPods(1)[0]
		s.remove("pods/"+pod, "")
		s.jobHas(has("status.terminating", "1"))
		s.setPod(pod, podFailed)
		s.settled("jobs/a", has("status.active", "1"), has("status.failed", "1")).pick("status")
	}},
	{name: "job-failure-policy", play: func(s *session) {
		s.given("jobs", withSpec("a", `podFailurePolicy: {rules: [{action: Ignore, onExitCodes: {operator: In, values: [1]}},
			{action: FailJob, onExitCodes: {operator: NotIn, values: [1]}}]}, `+jobTemplate))
		s.setPending(1, exitedWith(1))
		second := s.pendingPods(1)[0]
		s.alias(second, "<second pod>")
		s.jobHas(has("status.active", "1"))
		s.setPod(second, exitedWith(2))
		s.jobHas(jobEnded("Failed"))
	}},
	{name: "job-expires", play: func(s *session) {
		s.given("jobs", withSpec("a", `ttlSecondsAfterFinished: 1, `+jobTemplate))
		s.setPending(1, podSucceeded)
		s.settled("jobs/a", gone)
		s.snapshot("pods")
	}},
	{name: "job-deleted-by-default-orphans-its-pods", play: func(s *session) {
		s.given("jobs", withSpec("a", jobTemplate))
		s.jobHas(has("status.active", "1"))
		s.remove("jobs/a", "")
		s.settled("jobs/a", gone)
		s.settled("pods", has("items.0.metadata.finalizers", "")).pick("*.metadata")
	}},
	{name: "job-managed-elsewhere", play: func(s *session) {
		s.given("jobs", withSpec("a", `managedBy: squall.test/other, `+jobTemplate))
		s.jobHas()
	}},
}
