// Package facts names what the Spark programs report about themselves. A
// defective program reports through the same code as a correct one, so a fact
// is true whichever is running.
//
// Values are strings: decimal integers, "true" or "false", and durations as
// time.Duration prints them. Every fact carries [KeyApp] and [KeyDriver]; each
// name below lists its other keys. A process that is killed reports nothing
// more, so a closing fact may be missing.
package facts

// Facts of the driver.
const (
	// DriverStarted comes first. Keys: mode, minimum (the fewest executors that
	// the application can work with), keepsPods (the user asked for ended
	// executor pods to stay), migrates (the user asked for block migration).
	DriverStarted = "spark.driver-started"
	// DriverEnded comes last. Keys: code (the exit code), detail.
	DriverEnded = "spark.driver-ended"
	// ApplicationAborted says that the driver gives up. Keys: reason (an Abort
	// constant), detail; with AbortExecutorFailures also running, minimum, failures.
	ApplicationAborted = "spark.application-aborted"

	// ExecutorStatus is reported whenever one of its values changes, and holds
	// until the next. Keys: target, running (the driver's own count), reason.
	// The reason is why running is below target: a Short or Startup constant.
	// It is empty when nothing is missing, or when the driver has no explanation.
	ExecutorStatus = "spark.executor-status"
	// ExecutorFailed says that the driver counted a pod as failed. Keys:
	// executor, pod, reason (a Startup constant or FailedExit), detail, failures.
	ExecutorFailed = "spark.executor-failed"
	// ExecutorRegistered says that an executor can now be given tasks. Keys:
	// executor, pod, node.
	ExecutorRegistered = "spark.executor-registered"
	// ExecutorLost says that a registered executor is gone, for any reason,
	// while the application goes on. Keys: executor.
	ExecutorLost = "spark.executor-lost"

	// TaskResultLost says that a computed result could not be fetched. Keys:
	// executor, task, attempt, address, reason (FetchTimeout or FetchFailed).
	TaskResultLost = "spark.task-result-lost"
	// BlockLost says that a block went with its executor and will be computed
	// again. Keys: executor, block. The loss was avoidable if migrates is set and
	// the executor reported ExecutorDrained, but no BlockUnmovable for the block.
	BlockLost = "spark.block-lost"
)

// Facts of an executor, in its own pod, in a worker or in a local driver. All
// carry the key executor, which is unique for one driver.
const (
	// ExecutorNoticed says that this executor was sent the decommission signal.
	ExecutorNoticed = "spark.executor-noticed"
	// ExecutorDraining says that it takes no more tasks. Keys: tasks, blocks
	// (how many it has).
	ExecutorDraining = "spark.executor-draining"
	// ExecutorDrained says that a draining executor has no task, no result to
	// hand over and no block that it will still try to move. Keys: blocks.
	ExecutorDrained = "spark.executor-drained"
	// ExecutorExited comes last. Keys: reason (an Exit constant).
	ExecutorExited = "spark.executor-exited"

	// TaskStarted says that a task began. Keys: task ("stage.index"), attempt.
	TaskStarted = "spark.task-started"
	// TaskFinished says that its computation ended. Keys: task, attempt.
	TaskFinished = "spark.task-finished"
	// BlockStored says that a task left a block here. Keys: block.
	BlockStored = "spark.block-stored"
	// BlockMoved says that a peer took a block. Keys: block, peer.
	BlockMoved = "spark.block-moved"
	// BlockUnmovable says that no peer would take a block. Keys: block, detail.
	BlockUnmovable = "spark.block-unmovable"
)

// Facts of the submit client. Both carry the keys namespace and pod.
const (
	// ClientSubmitted says that the driver pod exists.
	ClientSubmitted = "spark.client-submitted"
	// ClientFinished says that the client holds the application to be over.
	// Keys: phase (the last that it saw, or PhaseDeleted).
	ClientFinished = "spark.client-finished"
)

// Keys.
const (
	KeyApp       = "app"    // the application id, which a namesake reuses
	KeyDriver    = "driver" // the driver pod's UID, which identifies one run
	KeyAddress   = "address"
	KeyAttempt   = "attempt"
	KeyBlock     = "block"
	KeyBlocks    = "blocks"
	KeyCode      = "code"
	KeyDetail    = "detail"
	KeyExecutor  = "executor"
	KeyFailures  = "failures"
	KeyKeepsPods = "keepsPods"
	KeyMigrates  = "migrates"
	KeyMinimum   = "minimum"
	KeyMode      = "mode"
	KeyNamespace = "namespace"
	KeyNode      = "node"
	KeyPeer      = "peer"
	KeyPhase     = "phase"
	KeyPod       = "pod"
	KeyReason    = "reason"
	KeyRunning   = "running"
	KeyTarget    = "target"
	KeyTask      = "task"
	KeyTasks     = "tasks"
)

// Where an application's executors run.
const (
	ModeKubernetes = "kubernetes"
	ModeStandalone = "standalone"
	ModeLocal      = "local"
)

// Why a driver gave up.
const (
	AbortExecutorFailures = "executor-failures"
	AbortTaskFailures     = "task-failures"
	AbortNoMaster         = "no-master"
)

// Why a driver is short of executors.
const (
	ShortRequesting   = "requesting" // pods are about to be created, or were and are not yet seen
	ShortBackingOff   = "backing-off"
	ShortAPIError     = "api-error"
	ShortFailureLimit = "failure-limit" // the application goes on with what it has
	ShortNoMaster     = "no-master"
	ShortNoWorkers    = "no-workers"
)

// What keeps an executor from starting, or made it fail.
const (
	StartupInitContainer   = "init-container"
	StartupImagePull       = "image-pull"
	StartupContainerConfig = "container-config"
	StartupUnschedulable   = "unschedulable"
	StartupPending         = "starting" // no error shows; a failure after five minutes
	FailedExit             = "exited"
)

// Why an executor exited.
const (
	ExitDrained    = "drained"
	ExitDismissed  = "dismissed" // by its driver
	ExitDriverLost = "driver-lost"
	ExitTerminated = "terminated"
)

// Why a fetch failed.
const (
	FetchTimeout = "timeout"
	FetchFailed  = "failed"
)

// PhaseDeleted stands for the phase of a pod that is confirmed to be gone.
const PhaseDeleted = "Deleted"
