package stack

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheSiteIsBelowThePanicAndOutsideTheLibraries(t *testing.T) {
	const libraries = `goroutine 7 [running]:
example.com/op/log.Recover()
	/src/op/log/recover.go:9 +0x1
panic({0x1, 0x2})
	/go/src/runtime/panic.go:860 +0x13a
k8s.io/client-go/tools/cache.Get(...)
	/mod/client-go/tools/cache/store.go:3
`
	const own = "created by example.com/op/control.(*R).Run in goroutine 1\n\t/src/op/control/run.go:42 +0x5\n"
	assert.Empty(t, Site(libraries))
	assert.Equal(t, "control/run.go:42", Site(libraries+own))
	assert.Equal(t, []Frame{{Function: "control.(*R).Run", Line: "control/run.go:42"}}, Frames(own))
}
