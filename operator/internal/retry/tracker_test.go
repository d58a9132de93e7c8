package retry

import (
	"context"
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/commands"
	"github.com/leanovate/gopter/gen"
	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/operator/internal/policy"
)

// model is the tracker's specification. Each command returns a new one.
type model struct {
	now     time.Duration
	entries map[Key]modelEntry
	// answer is what the last command should have returned.
	answer answer
}

type modelEntry struct {
	failures int
	due      time.Duration
}

type answer struct {
	failures int
	left     time.Duration
}

type observation struct {
	answer  answer
	entries map[Key]modelEntry
}

func (m model) left(matches func(Key) bool) (left time.Duration) {
	for key, parked := range m.entries {
		if matches(key) {
			left = max(left, parked.due-m.now)
		}
	}
	return left
}

// command checks the answer and the whole map after every step.
func command(name string, run func(*Tracker) answer, specify func(*model)) commands.Command {
	return &commands.ProtoCommand{
		Name: name,
		RunFunc: func(system commands.SystemUnderTest) commands.Result {
			tracker := system.(*Tracker)
			seen := observation{run(tracker), map[Key]modelEntry{}}
			for key, parked := range tracker.entries {
				seen.entries[key] = modelEntry{parked.failures, parked.due.Sub(time.Unix(0, 0))}
			}
			return seen
		},
		NextStateFunc: func(state commands.State) commands.State {
			next := model{now: state.(model).now, entries: maps.Clone(state.(model).entries)}
			specify(&next)
			return next
		},
		PostConditionFunc: func(state commands.State, result commands.Result) *gopter.PropResult {
			want, got := state.(model), result.(observation)
			return gopter.NewPropResult(want.answer == got.answer && maps.Equal(want.entries, got.entries), name)
		},
	}
}

func anyCommand(commands.State) gopter.Gen {
	return gopter.CombineGens(
		gen.IntRange(0, 3), gen.OneConstOf("pi", "etl"), gen.OneConstOf(types.UID("a"), types.UID("b")), gen.Int64Range(0, 1),
		gen.OneConstOf("pods", "services"), gen.IntRange(1, 3),
		gen.OneConstOf(time.Second, 5*time.Second, 30*time.Minute-time.Second, 30*time.Minute),
	).Map(func(drawn []any) commands.Command {
		name, failures, span := drawn[1].(string), drawn[5].(int), drawn[6].(time.Duration)
		key := Key{Owner{"App", "ns", name}, policy.Run{UID: drawn[2].(types.UID), Attempt: drawn[3].(int64)}, Child{drawn[4].(string), name}}
		return []commands.Command{
			command("park", func(t *Tracker) answer {
				t.park(key, progress{failures: failures}, span)
				return answer{}
			}, func(m *model) { m.entries[key] = modelEntry{failures, m.now + span} }),
			command("claim", func(t *Tracker) answer {
				sofar, left := t.claim(key)
				return answer{sofar.failures, left}
			}, func(m *model) {
				if m.answer.left = m.left(func(k Key) bool { return k.Child == key.Child }); m.answer.left == 0 {
					m.answer.failures = m.entries[key].failures
					delete(m.entries, key)
				}
			}),
			command("left", func(t *Tracker) answer { return answer{left: t.Left(key.Owner)} },
				func(m *model) { m.answer.left = m.left(func(k Key) bool { return k.Owner == key.Owner }) }),
			command("wait and sweep", func(t *Tracker) answer {
				t.clock.(*clock.Mock).Add(span)
				t.sweep()
				return answer{}
			}, func(m *model) {
				m.now += span
				maps.DeleteFunc(m.entries, func(_ Key, e modelEntry) bool { return m.now-e.due >= 30*time.Minute })
			}),
		}[drawn[0].(int)]
	})
}

func check(changes ...policy.Change) *gopter.TestResult {
	parameters := gopter.DefaultTestParametersWithSeed(1)
	return commands.Prop(&commands.ProtoCommands{
		NewSystemUnderTestFunc: func(commands.State) commands.SystemUnderTest {
			return NewTracker(clock.NewMock(), policy.New(changes...))
		},
		InitialStateGen: gen.Const(model{entries: map[Key]modelEntry{}}),
		GenCommandFunc:  anyCommand,
	}).Check(parameters)
}

// The mock clock sleeps a millisecond whenever it moves; in a bubble that is free.
func TestPropertyTrackerFollowsItsModel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result := check()
		assert.True(t, result.Passed(), "%v %v %v", result.Labels, result.Args, result.Error)
		for name, change := range map[string]policy.Change{
			"key":    func(s *policy.Set) { s.Key = func(r policy.Run) policy.Run { return policy.Run{UID: r.UID} } },
			"due":    func(s *policy.Set) { s.Due = func(now time.Time, _ time.Duration) time.Time { return now } },
			"forget": func(s *policy.Set) { s.Forget = func(policy.Moment) bool { return false } },
			"grace":  func(s *policy.Set) { s.Expired = func(overdue time.Duration) bool { return overdue > policy.Grace } },
		} {
			assert.Equal(t, gopter.TestFailed, check(change).Status, "the model must notice a wrong %s", name)
		}
	})
}

func TestSweepRunsOnATimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mock := clock.NewMock()
		tracker := NewTracker(mock, policy.New())
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go func() { assert.NoError(t, tracker.Start(ctx)) }()
		synctest.Wait()
		tracker.park(Key{}, progress{}, 5*time.Second)
		mock.Add(30 * time.Minute)
		synctest.Wait()
		assert.Len(t, tracker.entries, 1)
		mock.Add(time.Minute)
		synctest.Wait()
		assert.Empty(t, tracker.entries)
	})
}
