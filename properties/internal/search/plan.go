package search

import (
	"strings"
	"testing"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/scenarios"
)

// planSeed is that of every planned run, so that runs of one workload share their references.
const planSeed = 1

// The tiers of the plan. The fifth is the random draws.
const (
	workloads = iota // each sample alone, with no fault
	sites            // each site with each single fault
	changes          // each generated edit and disturbance
	windows          // each window with each action inside it
	tiers
)

// The tiers take turns, so that any first part of the plan is a fair sample.
var (
	// openingTurns favour the first tier for as long as it finds the sites and windows of the others.
	openingTurns = []int{workloads, sites, workloads, windows, workloads, sites, workloads, changes}
	// laterTurns have about the shares of a typical plan.
	laterTurns = []int{workloads, sites, sites, windows, workloads, sites, changes, sites, sites, changes}
)

// planned is one run of the plan.
type planned struct {
	scenario func(*testing.T) (scenarios.Scenario, error)
	// learn, if set, adds to the plan what the run showed.
	learn func(*testing.T, scenarios.Scenario, *outcome.Run) error
	// site is set in the second tier, and field for a generated edit.
	site  *queue
	field string
}

func fixed(s scenarios.Scenario) *planned {
	s.Seed = planSeed
	return &planned{scenario: func(*testing.T) (scenarios.Scenario, error) { return s, nil }}
}

// queue is runs that belong together, such as those of one site.
type queue struct {
	// name is set for a site.
	name  string
	runs  []*planned
	taken int
	// fill, if set, makes the runs when the first is needed.
	fill func() []*planned
}

func (q *queue) size() int {
	if q.fill != nil {
		q.runs, q.fill = q.fill(), nil
	}
	return len(q.runs)
}

// plan works out its runs as they are asked for. Each depends on what the fault-free runs
// before it showed, which a search that plays them in order has at hand.
type plan struct {
	*Search
	// surveys are the first tier's runs that find sites, the shortest workloads first.
	surveys queue
	queues  [tiers][]*queue
	runs    []*planned
	// learnt counts the runs that have added what they showed.
	learnt int
	// last are the workloads with generated edits, which are surveyed once all else is planned.
	last []*planned

	known map[string]bool
	// refusals has whether the server refused each edit that was asked about.
	refusals map[string]bool
	sites    []*queue
	notes    []string
}

func newPlan(s *Search) *plan {
	p := &plan{Search: s, known: map[string]bool{}, refusals: map[string]bool{}}
	p.addWorkloads()
	p.addChanges()
	return p
}

func (p *plan) add(tier int, runs []*planned) *queue {
	q := &queue{runs: runs}
	p.queues[tier] = append(p.queues[tier], q)
	return q
}

// isNew reports whether something of this name has yet to be planned, and notes that it now is.
func (p *plan) isNew(name string) bool {
	fresh := !p.known[name]
	p.known[name] = true
	return fresh
}

// run returns run n, or nil if the plan is shorter.
func (p *plan) run(t *testing.T, n int) (*planned, error) {
	for len(p.runs) < n {
		more, err := p.advance(t)
		if err == nil && !more && len(p.last) > 0 {
			more, err = true, p.survey(t, p.last[0], p.findSites)
			p.last = p.last[1:]
		}
		if err != nil || !more {
			return nil, err
		}
	}
	return p.runs[n-1], nil
}

// advance plans one more run, if there is one.
func (p *plan) advance(t *testing.T) (bool, error) {
	for ; p.learnt < len(p.runs); p.learnt++ {
		if run := p.runs[p.learnt]; run.learn != nil {
			if err := p.survey(t, run, run.learn); err != nil {
				return false, err
			}
		}
	}
	turns := laterTurns
	if p.surveys.taken < p.surveys.size() {
		turns = openingTurns
	}
	for i := range turns {
		if q := p.next(turns[(len(p.runs)+i)%len(turns)]); q != nil {
			p.runs = append(p.runs, q.runs[q.taken])
			q.taken++
			return true, nil
		}
	}
	return false, nil
}

// next returns the tier's queue that is the least far along, or nil if all are done.
func (p *plan) next(tier int) (next *queue) {
	if tier == workloads && p.surveys.taken < p.surveys.size() {
		return &p.surveys
	}
	for _, q := range p.queues[tier] {
		if q.taken == 0 && q.size() > 0 {
			return q
		}
		if q.taken < q.size() && (next == nil || q.taken*next.size() < next.taken*q.size()) {
			next = q
		}
	}
	return next
}

// survey passes over a run that was cut short. Its verdict says why, and a fault could only do the same.
func (p *plan) survey(t *testing.T, run *planned, learn func(*testing.T, scenarios.Scenario, *outcome.Run) error) error {
	workload, err := run.scenario(t)
	if err != nil {
		return err
	}
	workload.Faults = nil
	faultFree, err := p.player.AtRest(t, workload)
	if err != nil || len(p.player.Rules.Gaps(faultFree.Trace)) > 0 {
		return err
	}
	return learn(t, workload, faultFree)
}

// findSites plans the sites that no shorter workload has reached. Being new, they come
// after the last step, so no later one hides the damage.
func (p *plan) findSites(_ *testing.T, workload scenarios.Scenario, faultFree *outcome.Run) error {
	for _, site := range faults.Sites(faultFree.Trace, p.kinds) {
		if !p.isNew(site.Name) {
			continue
		}
		tier := sites
		if strings.HasPrefix(site.Name, string(aim.Child)) {
			tier = changes
		}
		q := p.add(tier, nil)
		q.name = site.Name
		for _, f := range site.Faults {
			run := fixed(with(workload, f))
			run.site, q.runs = q, append(q.runs, run)
		}
		p.sites = append(p.sites, q)
	}
	return nil
}

func with(workload scenarios.Scenario, list ...faults.Fault) scenarios.Scenario {
	workload.Faults = list
	return workload
}

func (p *plan) progress(t *testing.T, played func(n uint64) bool) (Progress, error) {
	for more := true; more; {
		var err error
		if more, err = p.advance(t); err != nil {
			return Progress{}, err
		}
	}
	progress := Progress{Planned: len(p.runs), Sites: len(p.sites), Notes: p.notes}
	tried := map[*queue]int{}
	var changed []string
	for i, run := range p.runs {
		if played(uint64(i + 1)) {
			tried[run.site]++
			changed = append(changed, run.field)
		}
	}
	for _, site := range p.sites {
		if tried[site] > 0 {
			progress.Begun++
		} else {
			progress.Untried = append(progress.Untried, site.name)
		}
		if tried[site] == site.size() {
			progress.Done++
		}
	}
	progress.Unchanged = p.unchanged(changed)
	return progress, nil
}
