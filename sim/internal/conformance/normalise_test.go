package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An answer is a reply with every value that a server is free to choose replaced
// by a name. Equal values get equal names, and versions keep their order.
type answer struct {
	Step    string   `json:"step"`
	Code    int      `json:"code,omitempty"`
	Headers []string `json:"headers,omitempty"`
	Body    any      `json:"body,omitempty"`
}

type transcript []answer

type normaliser struct {
	// versions are those of the objects that the case saw, in order.
	versions []int64
	names    map[string]string
	counts   map[string]int
	aliases  []string
	replacer *strings.Replacer
	// now is the time of the reply in hand.
	now time.Time
}

func normalise(replies []*reply, aliases []string) transcript {
	n := &normaliser{names: map[string]string{}, counts: map[string]int{}, aliases: aliases}
	for _, r := range replies {
		if r.step != "event BOOKMARK" {
			n.survey(r.body)
		}
	}
	slices.Sort(n.versions)
	n.versions, n.replacer = slices.Compact(n.versions), strings.NewReplacer(n.aliases...)
	var answers transcript
	for _, r := range replies {
		n.now = r.at
		if r.hidden {
			n.text(r.uid())
			continue
		}
		answers = append(answers, answer{Step: n.text(r.step), Code: r.code, Headers: r.headers, Body: n.body(r)})
	}
	return answers
}

func (n *normaliser) body(r *reply) any {
	if r.picks == nil {
		return n.value("", r.body)
	}
	picked := map[string]any{}
	for _, path := range r.picks {
		picked[path] = n.value(path[strings.LastIndexByte(path, '.')+1:], r.value(path))
	}
	return picked
}

// survey finds the versions and generated names of objects.
func (n *normaliser) survey(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			n.survey(item)
		}
	case map[string]any:
		name, _ := value["name"].(string)
		if version, err := strconv.ParseInt(fmt.Sprint(value["resourceVersion"]), 10, 64); err == nil && name != "" {
			n.versions = append(n.versions, version)
		}
		if prefix, _ := value["generateName"].(string); prefix != "" {
			prefix = prefix[:min(len(prefix), 58)]
			if suffix, ok := strings.CutPrefix(name, prefix); ok && randomSuffix.MatchString(suffix) {
				n.aliases = append(n.aliases, name, strings.NewReplacer(n.aliases...).Replace(prefix)+n.name("random", name))
			}
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			n.survey(value[key])
		}
	}
}

func (n *normaliser) name(class, value string) string {
	if n.names[class+value] == "" {
		n.counts[class]++
		n.names[class+value] = fmt.Sprintf("<%s%d>", class, n.counts[class])
	}
	return n.names[class+value]
}

// Cases that ask for a node port or a cluster IP take it from the low end of its
// range, which servers do not hand out.
const firstDynamicNodePort = 30086

var (
	randomSuffix   = regexp.MustCompile(`^[bcdfghjklmnpqrstvwxz2456789]{5}$`)
	uids           = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	clusterIPs     = regexp.MustCompile(`\b10\.(9[6-9]|10\d|11[01])\.\d+\.\d+\b`)
	aboutVersions  = regexp.MustCompile(`(?i)resource ?version`)
	versionsInText = regexp.MustCompile(`(\(|(?i:version(?: in [a-z ]+)?|current): )(\d+)\b`)
)

func (n *normaliser) value(key string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		return n.object(value)
	case []any:
		list := slices.Clone(value)
		if key == "managedFields" {
			// Servers order them by the second in which each was written.
			slices.SortStableFunc(list, func(a, b any) int { return cmp.Compare(managerKey(a), managerKey(b)) })
		}
		for i, item := range list {
			list[i] = n.value(key, item)
		}
		return list
	case float64:
		if (key == "nodePort" || key == "healthCheckNodePort") && value >= firstDynamicNodePort && value <= 32767 {
			return n.name("port", fmt.Sprint(value))
		}
	case string:
		return n.field(key, value)
	}
	return value
}

func managerKey(entry any) string {
	return fmt.Sprint(lookup(entry, "operation"), lookup(entry, "manager"), lookup(entry, "apiVersion"), lookup(entry, "subresource"))
}

func (n *normaliser) object(value map[string]any) map[string]any {
	object := make(map[string]any, len(value))
	for _, key := range slices.Sorted(maps.Keys(value)) {
		object[n.text(key)] = n.value(key, value[key])
	}
	// A list or a bookmark stands at some point after a write: a real cluster has
	// other writers, so only the last write that it covers can be compared.
	if version, ok := object["resourceVersion"].(string); ok && value["name"] == nil && strings.HasPrefix(version, "<rv") {
		object["resourceVersion"] = "<from " + strings.Trim(version, "<>+") + ">"
	}
	return object
}

func (n *normaliser) field(key, text string) string {
	switch {
	case text == "":
		return text
	case key == "resourceVersion":
		return n.version(text)
	case key == "continue":
		return "<token>"
	case key == "message" && aboutVersions.MatchString(text):
		return versionsInText.ReplaceAllStringFunc(n.text(text), func(match string) string {
			parts := versionsInText.FindStringSubmatch(match)
			return parts[1] + strings.Replace(n.version(parts[2]), "+", "", 1)
		})
	}
	// Times that cases send are in 2020, and must come back unchanged.
	if at, err := time.Parse(time.RFC3339, text); err == nil && at.Year() != 2020 {
		if ahead := at.Sub(n.now).Round(30 * time.Second); key == "deletionTimestamp" && ahead > 0 {
			return fmt.Sprintf("<in %s>", ahead)
		}
		if strings.Contains(text, ".") {
			return "<microtime>"
		}
		return "<time>"
	}
	return n.text(text)
}

// futureVersion is one that cases send and that no server has reached.
const futureVersion = "99999999"

func (n *normaliser) version(text string) string {
	version, err := strconv.ParseInt(text, 10, 64)
	if err != nil || version == 0 || text == futureVersion {
		return text
	}
	rank, seen := slices.BinarySearch(n.versions, version)
	if seen {
		return fmt.Sprintf("<rv%d>", rank+1)
	}
	return fmt.Sprintf("<rv%d+>", rank)
}

func (n *normaliser) text(text string) string {
	text = uids.ReplaceAllStringFunc(n.replacer.Replace(text), func(uid string) string { return n.name("uid", uid) })
	return clusterIPs.ReplaceAllStringFunc(text, func(ip string) string {
		if strings.HasPrefix(ip, "10.96.0.") {
			return ip
		}
		return n.name("ip", ip)
	})
}
