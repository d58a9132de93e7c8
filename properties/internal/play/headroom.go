package play

import (
	"sync"
)

// headroom is never touched, so it takes no real memory. The collector counts it as live,
// and so waits for that much more garbage: runs make little else, and at the default
// pace collecting it took a quarter of a search's time. A higher GOGC would do the same,
// but would also multiply the memory of a run that grows to the size limit.
var headroom = sync.OnceValue(func() []byte { return make([]byte, 160<<20) })
