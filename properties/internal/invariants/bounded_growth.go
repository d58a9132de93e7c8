package invariants

import (
	"maps"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

// These gain a series for each new status code or verb, whatever the objects do.
var libraryMetric = regexp.MustCompile(`^(rest_client|controller_runtime|workqueue|leader_election|certwatcher|go|process)_`)

// growthPoint is a sample with the state of the workload at that time.
type growthPoint struct {
	sample *trace.Event
	// live and cycles count the user's objects that exist and that are gone.
	live, cycles int
}

func checkBoundedGrowth(e *judge.Evidence) {
	checkDeadPodPileUp(e)
	h := e.History()
	churn := slices.IndexFunc(h.All(trace.Step), func(step *trace.Event) bool { return step.Name == "churn" })
	if churn < 0 {
		return
	}
	measured := false
	for _, samples := range samplesOfRunningProcesses(h) {
		for _, points := range growthSeries(h, samples, h.All(trace.Step)[churn]) {
			measured = true
			e.Judged()
			judgeProbeGrowth(e, points, samples[len(samples)-1])
			judgeObjectGrowth(e, points)
		}
	}
	if !measured {
		e.Abstain("no process lived through enough rounds of churn with its objects deleted")
	}
}

// growthSeries groups the samples from the churn on by how many of the user's
// objects were live, so that within a series only the number of cycles changes.
func growthSeries(h *history.History, samples []*trace.Event, churn *trace.Event) [][]growthPoint {
	byLive := map[int][]growthPoint{}
	for i, sample := range samples {
		if i+1 < len(samples) && samples[i+1].Seq < churn.Seq {
			continue
		}
		point := growthPoint{sample: sample}
		for _, subject := range h.Subjects {
			if subject.At(sample.Seq) != nil {
				point.live++
			} else if subject.Created().Seq < sample.Seq {
				point.cycles++
			}
		}
		if points := byLive[point.live]; len(points) == 0 || points[len(points)-1].cycles < point.cycles {
			byLive[point.live] = append(points, point)
		}
	}
	var series [][]growthPoint
	for _, live := range slices.Sorted(maps.Keys(byLive)) {
		if len(byLive[live]) > growthRises {
			series = append(series, byLive[live])
		}
	}
	return series
}

// One rise is warming up, and two may be chance.
const growthRises = 3

// steadyGrowth returns the ends of the first stretch in which size never falls and
// rises several times by at least one for every two cycles.
func steadyGrowth(points []growthPoint, size func(*trace.Event) int) (from, to growthPoint, ok bool) {
	from, rises := points[0], 0
	for i := 1; i < len(points); i++ {
		switch rise := size(points[i].sample) - size(points[i-1].sample); {
		case rise < 0 && rises >= growthRises:
			return from, to, true
		case rise < 0:
			from, rises = points[i], 0
		case 2*rise >= points[i].cycles-points[i-1].cycles:
			to = points[i]
			rises++
		}
	}
	return from, to, rises >= growthRises
}

func judgeProbeGrowth(e *judge.Evidence, points []growthPoint, last *trace.Event) {
	h, ignored := e.History(), pathIgnorer(e.Rules.IgnoreProbes)
	for _, probe := range last.Probes {
		if ignored(probe.Path) || probe.Kind == trace.ProbeSeries && libraryMetric.MatchString(probe.Path) {
			continue
		}
		size := func(sample *trace.Event) int {
			if i := slices.IndexFunc(sample.Probes, func(p trace.Probe) bool { return p.Kind == probe.Kind && p.Path == probe.Path }); i >= 0 {
				return sample.Probes[i].Size
			}
			return 0
		}
		from, to, ok := steadyGrowth(points, size)
		if !ok {
			continue
		}
		// Objects created since then may account for part of what is left.
		newcomers := max(0, countSubjects(h, last.Seq)-to.live)
		before, after := size(from.sample), size(to.sample)
		due := max(to.sample.At, h.HealedAt()) + e.Rules.Grace
		if 4*(probe.Size-newcomers-before) < 3*(after-before) || e.Await(due) || last.At < due {
			continue
		}
		e.Violate(probe.Path, []*trace.Event{from.sample, to.sample, last},
			"%s grew from %d to %d while %d objects were created and deleted, and stayed at %d",
			describeProbe(probe), before, after, to.cycles-from.cycles, probe.Size)
	}
}

func countSubjects(h *history.History, seq int) int {
	count := 0
	for _, subject := range h.Subjects {
		if subject.At(seq) != nil {
			count++
		}
	}
	return count
}

func describeProbe(probe trace.Probe) string {
	switch probe.Kind {
	case trace.ProbeGoroutines:
		return "the number of goroutines started at " + probe.Path
	case trace.ProbeSeries:
		return "the number of series of " + probe.Path
	default:
		return probe.Path
	}
}

// judgeObjectGrowth looks at what programs made and never removed.
func judgeObjectGrowth(e *judge.Evidence, points []growthPoint) {
	h := e.History()
	kept := map[string][]*history.Object{}
	for _, o := range h.Objects {
		if o.Doomed != nil || !h.IsProgram(o.Maker()) || o.Resource == "events" {
			continue
		}
		if subject := h.Subject(o); subject == nil || subject.Gone != nil {
			kept[o.Resource] = append(kept[o.Resource], o)
		}
	}
	for _, resource := range slices.Sorted(maps.Keys(kept)) {
		objects := kept[resource]
		size := func(sample *trace.Event) int {
			count, _ := slices.BinarySearchFunc(objects, sample.Seq, func(o *history.Object, seq int) int { return o.Created().Seq - seq })
			return count
		}
		from, to, ok := steadyGrowth(points, size)
		certain := !history.HoldsData(objects[0])
		if !ok || certain && e.Await(max(to.sample.At, h.HealedAt())+e.Rules.Grace) {
			continue
		}
		e.Judge(certain, resource, []*trace.Event{from.sample, objects[size(to.sample)-1].Created(), to.sample},
			"%d %s were left behind while %d objects were created and deleted", size(to.sample)-size(from.sample), resource, to.cycles-from.cycles)
	}
}

// A pile of dead pods is one that is fed at a steady, high rate. One large batch
// that fails together, or replacements that slow down, do not make one.
const (
	pileSize     = 30
	pileSpan     = 20 * time.Second
	pileHugeSize = 200
	pileMaxGap   = 6 * time.Second
	// A quick pile may be smaller if it is many times the pods that the owner needs.
	pileQuickSize, pileRounds = 100, 10
)

func checkDeadPodPileUp(e *judge.Evidence) {
	h := e.History()
	piles := map[*history.Object][]*history.Object{}
	for _, o := range h.Objects {
		if pod, ok := o.Latest().(*corev1.Pod); ok && pod.Status.Phase == corev1.PodFailed && h.IsProgram(o.Maker()) {
			piles[h.Subject(o)] = append(piles[h.Subject(o)], o)
		}
	}
	for _, subject := range h.Subjects {
		pile := piles[subject]
		if len(pile) == 0 {
			continue
		}
		e.Judged()
		last := pile[len(pile)-1].Created()
		pile = slices.DeleteFunc(pile, func(o *history.Object) bool { return !history.Finished(o.At(last.Seq)) })
		if len(pile) < pileSize {
			continue
		}
		first := pile[0].Created()
		span := last.At - first.At
		late := len(pile) - slices.IndexFunc(append(pile, h.ByUID(last.Change.UID)), func(o *history.Object) bool { return o.Created().At >= first.At+span/2 })
		needed := workingPods(h, subject)
		replaced := len(pile) >= pileHugeSize || needed > 0 && len(pile) >= max(pileQuickSize, pileRounds*needed)
		if (span >= pileSpan || replaced) && 3*late >= len(pile) && span/2 <= time.Duration(late)*pileMaxGap {
			e.Violate("failed pods "+history.Origin(last), []*trace.Event{first, pile[0].LastWrite(), pile[1].Created(), last},
				"%d failed pods of %s piled up in %s, and %s went on replacing them without slowing down", len(pile), subject.Ref, roughly(span), h.Who(last.Process))
		}
	}
}

// workingPods counts the pods of a subject that did not fail, which is at least as many as it needs.
func workingPods(h *history.History, subject *history.Object) int {
	count := 0
	for _, o := range h.Family(subject) {
		if pod, ok := o.Latest().(*corev1.Pod); ok && pod.Status.Phase != corev1.PodFailed {
			count++
		}
	}
	return count
}
