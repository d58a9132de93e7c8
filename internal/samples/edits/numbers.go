package edits

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

var (
	countName = regexp.MustCompile(`(?i)^(size|parallelism|completions)$|(replicas|instances|members|workers|nodes|shards|partitions|count|clustersize)$`)
	portName  = regexp.MustCompile(`^port$|Port$`)
	// placeName is a number that picks something out, so that no other will do.
	placeName = regexp.MustCompile(`(?i:index|ordinal|version|revision|generation|^partition|^id|mode)$|I[dD]$`)
)

const (
	// mostPods bounds a count, and mostOfUnknown any other number, which may be a count too.
	mostPods      = 10
	mostOfUnknown = 100
)

// numberChanges moves a number a little, and then to its bounds.
func (f *field) numberChanges() []change {
	if placeName.MatchString(f.name) {
		return nil
	}
	now, known := number(f.effective())
	low, high := f.bounds()
	unusual := func(low, high int64) float64 { return float64(f.unusual(low, high)) }
	var values []float64
	switch name := strings.ToLower(f.name); {
	case name == "nodeport":
		if known {
			values = []float64{unusual(31000, 32000)}
		}
	case portName.MatchString(f.name):
		values = []float64{unusual(18100, 18900)}
	case strings.Contains(name, "deadline"):
		values = []float64{now + unusual(7300, 7900)}
	case strings.Contains(name, "seconds"):
		values = []float64{now + unusual(30, 58), low}
	default:
		ceiling := float64(mostOfUnknown)
		if countName.MatchString(f.name) {
			ceiling = mostPods
		}
		switch {
		case !known:
			values = []float64{max(low, min(3, high))}
		case now > mostOfUnknown:
			values = []float64{now + unusual(6, 18)}
		default:
			values = []float64{now + 1, now - 1}
		}
		if values = append(values, low); high <= ceiling {
			values = append(values, high)
		}
	}
	var changes []change
	for i, value := range values {
		switch {
		case value < low || value > high || known && value == now || slices.Contains(values[:i], value):
		case value == math.Trunc(value):
			changes = append(changes, f.set(int64(value)))
		default:
			changes = append(changes, f.set(value))
		}
	}
	return changes
}

// bounds takes in the schema's limits, and keeps siblings such as minReplicas, replicas and
// maxReplicas in order. Zero is used only where one of them allows it in so many words.
func (f *field) bounds() (low, high float64) {
	low, high = math.Inf(-1), math.MaxInt32
	if limit := f.schema.Minimum; limit != nil {
		if low = *limit; f.schema.ExclusiveMinimum {
			low++
		}
	}
	if limit := f.schema.Maximum; limit != nil {
		if high = *limit; f.schema.ExclusiveMaximum {
			high--
		}
	}
	place, stem := order(f.name)
	for _, sibling := range f.parent.children() {
		otherPlace, otherStem := order(sibling.name)
		switch value, known := number(sibling.effective()); {
		case !known || otherStem != stem:
		case otherPlace < place:
			low = max(low, value)
		case otherPlace > place:
			high = min(high, value)
		}
	}
	if low < 0 {
		low = 1
	}
	return low, high
}

// order splits minReplicas into -1 and "replicas", and maxReplicas into 1 and the same.
func order(name string) (place int, stem string) {
	name = strings.ToLower(name)
	if stem, found := strings.CutPrefix(name, "min"); found {
		return -1, stem
	}
	if stem, found := strings.CutPrefix(name, "max"); found {
		return 1, stem
	}
	return 0, name
}

func number(value any) (float64, bool) {
	if whole, ok := value.(int64); ok {
		return float64(whole), true
	}
	n, ok := value.(float64)
	return n, ok
}
