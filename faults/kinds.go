package faults

// The kinds of fault.
const (
	Throttle      = "throttle"
	ServerError   = "server-error"
	Forbidden     = "forbidden"
	Conflict      = "conflict"
	QuotaConflict = "quota-conflict"
	Latency       = "latency"
	RequestLost   = "request-lost"
	ReplyLost     = "reply-lost"
	WebhookOutage = "webhook-outage"

	WatchClose   = "watch-close"
	WatchExpiry  = "watch-expiry"
	ListExpiry   = "list-expiry"
	WatchLag     = "watch-lag"
	WatchBatch   = "watch-batch"
	StaleReplica = "stale-replica"

	InitCrash      = "init-crash"
	ImagePull      = "image-pull"
	Unschedulable  = "unschedulable"
	KubeletReject  = "kubelet-reject"
	ContainerCrash = "container-crash"
	OOMKill        = "oom-kill"
	Eviction       = "eviction"
	PodChurn       = "pod-churn"

	Drain        = "drain"
	Preemption   = "preemption"
	NodeLoss     = "node-loss"
	DiskPressure = "disk-pressure"

	Crash     = "crash"
	Pause     = "pause"
	Partition = "partition"
	ClockSkew = "clock-skew"

	Delete            = "delete"
	Recreate          = "recreate"
	Edit              = "edit"
	ConcurrentWriter  = "concurrent-writer"
	NamespaceDeletion = "namespace-deletion"
)

// Kind describes one kind of fault.
type Kind struct{ Name, Family, Summary string }
