package control

import (
	"context"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/operator/internal/children"
)

// longestHistory keeps the status of a server whose executors come and go from growing without end.
const longestHistory = 64

func state(name api.StateName, message string) api.State {
	return api.State{CurrentStateSummary: name, Message: message}
}

// enter records the states in one write. That write touches nothing but the
// status, and fails if the owner has changed since it was read.
func (r *Reconciler) enter(ctx context.Context, owner owner, states ...api.State) error {
	for _, next := range states {
		record(owner.status, next, r.Clock.Now())
	}
	return r.Client.Status().Update(ctx, owner.object)
}

// submit gives a new owner its first state.
func (r *Reconciler) submit(ctx context.Context, owner owner) error {
	message := "The operator has accepted the resource."
	if children.Queued(owner.object) {
		message += " It starts once Kueue admits Workload " + api.WorkloadName(owner.Kind, owner.Name) + "."
	}
	return r.enter(ctx, owner, state(api.Submitted, message))
}

func record(status *api.Status, next api.State, now time.Time) {
	numbers := stepNumbers(status.StateTransitionHistory)
	if len(numbers) == 0 {
		status.StateTransitionHistory = map[string]api.State{}
		if previous := status.PreviousAttemptSummary; previous != nil {
			numbers = stepNumbers(previous.StateTransitionHistory)
		}
	} else if len(numbers) >= longestHistory {
		// The start and the latest steps say the most.
		delete(status.StateTransitionHistory, strconv.Itoa(numbers[longestHistory/2]))
	}
	number := 0
	if len(numbers) > 0 {
		number = numbers[len(numbers)-1] + 1
	}
	next.LastTransitionTime = metav1.NewMicroTime(now)
	status.CurrentState = next
	status.StateTransitionHistory[strconv.Itoa(number)] = next
}

func stepNumbers(history map[string]api.State) []int {
	var numbers []int
	for key := range history {
		if number, err := strconv.Atoi(key); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// firstStep returns the earliest state of a history that matches.
func firstStep(history map[string]api.State, matches func(api.StateName) bool) (api.State, bool) {
	for _, number := range stepNumbers(history) {
		if step := history[strconv.Itoa(number)]; matches(step.CurrentStateSummary) {
			return step, true
		}
	}
	return api.State{}, false
}
