package launch

import (
	"sync"
	_ "unsafe" // for linkname

	"k8s.io/apimachinery/pkg/util/sets"
	_ "sigs.k8s.io/controller-runtime/pkg/controller" // so that these are its variables
)

//go:linkname usedNames sigs.k8s.io/controller-runtime/pkg/controller.usedNames
var usedNames sets.Set[string]

//go:linkname nameLock sigs.k8s.io/controller-runtime/pkg/controller.nameLock
var nameLock sync.Mutex

// forgetControllerNames lets the next process use them again. A controller that is made
// without a manager, as a certificate rotator's is, does not heed SkipNameValidation.
func forgetControllerNames() {
	nameLock.Lock()
	defer nameLock.Unlock()
	usedNames = nil
}
