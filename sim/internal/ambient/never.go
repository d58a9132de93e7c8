package ambient

import (
	"time"
	_ "unsafe" // for linkname

	"k8s.io/apimachinery/pkg/util/wait"
	_ "k8s.io/client-go/tools/cache" // so that its variable is set before ours
)

// An informer with no resync period waits on this. Where client-go has no such
// variable, this one is merely unused.
//
//go:linkname neverExitWatch k8s.io/client-go/tools/cache.neverExitWatch
var neverExitWatch <-chan time.Time

// These two are never sent on, so nil means the same. Made outside the bubble, they
// would stop the stock runtime's clock.
func init() { wait.NeverStop, neverExitWatch = nil, nil }
