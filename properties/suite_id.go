package properties

import (
	"fmt"
	"sync"
	"testing"

	"github.com/squall/squall/properties/internal/saved"
)

// suiteID tells the suites of one test apart by their names or, failing that, their order.
type suiteID struct {
	test, name string
	// nth counts the test's suites of this name, from 1.
	nth int
}

var suitesSeen = struct {
	sync.Mutex
	count map[suiteID]int
}{count: map[suiteID]int{}}

// identify must be called once for each suite.
func identify(t *testing.T, suite Suite) suiteID {
	key := suiteID{test: t.Name(), name: suite.Name}
	suitesSeen.Lock()
	defer suitesSeen.Unlock()
	if suitesSeen.count[key]++; suitesSeen.count[key] == 1 {
		t.Cleanup(func() { // for go test -count
			suitesSeen.Lock()
			defer suitesSeen.Unlock()
			delete(suitesSeen.count, key)
		})
	}
	return suiteID{test: key.test, name: key.name, nth: suitesSeen.count[key]}
}

// String is the value for -squall.suite.
func (id suiteID) String() string {
	text := id.test
	if id.name != "" {
		text += ":" + id.name
	}
	if id.nth > 1 {
		text += fmt.Sprintf("#%d", id.nth)
	}
	return text
}

// folder is shared by suites that were given one name.
func (id suiteID) folder() string {
	if id.name != "" {
		return saved.Folder(id.name)
	}
	return saved.Folder(id.String())
}

// chosen applies -squall.suite. Without it, a replay is not for a test's later unnamed suites.
func (id suiteID) chosen() bool {
	if *suiteFlag != "" {
		return *suiteFlag == id.String()
	}
	return *replayFlag == "" || id.name != "" || id.nth == 1
}
