package faults

import (
	"slices"
	"time"

	"github.com/squall/squall/internal/aim"
)

// The kinds of fault.
const (
	Throttle        = "throttle"
	ServerError     = "server-error"
	Forbidden       = "forbidden"
	Conflict        = "conflict"
	QuotaConflict   = "quota-conflict"
	Latency         = "latency"
	RequestLost     = "request-lost"
	ReplyLost       = "reply-lost"
	WebhookOutage   = "webhook-outage"
	DiscoveryOutage = "discovery-outage"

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
	CrashLoop      = "crash-loop"
	ContainerCrash = "container-crash"
	ContainerExit  = "container-exit"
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
	ChildDelete       = "child-delete"
	ChildEdit         = "child-edit"
	Sidecar           = "sidecar"
	Autoscale         = "autoscale"
)

const (
	familyRequest = "request"
	familyWatch   = "watch"
	familyPod     = "pod"
	familyNode    = "node"
	familyProcess = "process"
	familyUser    = "user"
)

var table = []*kind{
	&throttle,
	&serverError,
	&forbidden,
	&conflict,
	&quotaConflict,
	&latency,
	&requestLost,
	&replyLost,
	&webhookOutage,
	&discoveryOutage,

	&watchClose,
	&watchExpiry,
	&listExpiry,
	&watchLag,
	&watchBatch,
	&staleReplica,

	&initCrash,
	&imagePull,
	&unschedulable,
	&kubeletReject,
	&crashLoop,
	&containerCrash,
	&containerExit,
	&oomKill,
	&eviction,
	&podChurn,

	&drain,
	&preemption,
	&nodeLoss,
	&diskPressure,

	&crash,
	&pause,
	&partition,
	&clockSkew,

	&deletion,
	&recreate,
	&edit,
	&concurrentWriter,
	&namespaceDeletion,
	&childDelete,
	&childEdit,
	&sidecar,
	&autoscale,
}

// Kind describes one kind of fault.
type Kind struct {
	Name string
	// Family is request, watch, pod, node, process or user.
	Family  string
	Summary string
}

// Kinds lists every kind of fault, family by family.
func Kinds() []Kind {
	kinds := make([]Kind, len(table))
	for i, k := range table {
		kinds[i] = Kind{Name: k.name, Family: k.family, Summary: k.summary}
	}
	return kinds
}

type kind struct {
	name, family, summary string
	// takes has the keys that the kind accepts beside the trigger and "for",
	// with spaces between.
	takes string
	// once marks a kind that strikes one time unless told to repeat, and sticks
	// one whose hits last until its window ends.
	once, sticks bool
	// leastLag is the shortest lag with which a real cluster does this. The search keeps to it.
	leastLag time.Duration
	// check is any validation that is the kind's own.
	check func(Fault) *FieldError
	// arm hooks the fault into a world, ahead of its start.
	arm func(*injection)
	// at returns the faults of this kind that fit a site, with no need to name the kind.
	// Those in later have much the same effect as one in first, of this kind or another.
	at func(aim.Site) (first, later []Fault)
	// atRestart marks a kind that hits what a process does as it starts.
	atRestart bool
}

// lastly makes all of a kind's faults later ones.
func lastly(at func(aim.Site) (first, later []Fault)) func(aim.Site) (first, later []Fault) {
	return func(s aim.Site) (first, later []Fault) {
		first, later = at(s)
		return nil, append(first, later...)
	}
}

func kindNamed(name string) *kind {
	if i := slices.IndexFunc(table, func(k *kind) bool { return k.name == name }); i >= 0 {
		return table[i]
	}
	return nil
}

// Visible reports whether the fault changes a run's outcome by right, as pod,
// node and user faults do. A reference run keeps those and drops the rest.
func (f Fault) Visible() bool {
	k := kindNamed(f.Kind)
	return k != nil && (k.family == familyPod || k.family == familyNode || k.family == familyUser)
}
