package ambient

import (
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
)

// borrowed undoes what [Swap] and [Setenv] did. Both are for the run's driver.
var borrowed []func()

// Swap sets a global variable until the run ends.
func Swap[T any](variable *T, value T) { borrowed = append(borrowed, swap(variable, value)) }

// Setenv sets a variable of the environment until the run ends, unless it is [Reserved].
func Setenv(name, value string) {
	if !Reserved(name) {
		borrowed = append(borrowed, setenv(name, value))
	}
}

// Reserved reports whether the run itself depends on a variable.
func Reserved(name string) bool {
	_, isFolder := homeVariables[name]
	return isFolder || name == "KUBECONFIG" || name == "GODEBUG" || name == "TMPDIR" || strings.HasPrefix(name, "KUBERNETES_SERVICE_")
}

// startSignals has package signal make its goroutine and channels outside any bubble. Made
// inside one, by the first signal.Notify, they are a fatal error.
var startSignals = sync.OnceFunc(func() {
	c := make(chan os.Signal, 1)
	signal.Notify(c, syscall.SIGALRM)
	signal.Stop(c)
})
