package agenda

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOrderAndCancellation(t *testing.T) {
	var a Agenda
	done := ""
	add := func(due time.Duration, name string) func() { return a.Add(due, func() { done += name }) }
	add(2, "c")
	cancelFirst := add(1, "a")
	cancelled := add(1, "x")
	add(1, "b")
	add(9, "late")
	cancelled()
	cancelled()
	for action := a.Pop(2); action != nil; action = a.Pop(2) {
		action()
	}
	cancelFirst()
	assert.Equal(t, "abc", done)
	due, ok := a.Next()
	assert.True(t, ok)
	assert.EqualValues(t, 9, due)
}
