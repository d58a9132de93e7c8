package edits

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/squall/squall/internal/samples/broken"
)

// decode reads JSON that a library wrote, with whole numbers as int64.
func decode(data []byte) (value any) {
	_ = utiljson.Unmarshal(data, &value)
	return value
}

func (f *field) booleanChanges() []change {
	switch on, known := f.effective().(bool); {
	case !on && addOn.MatchString(f.path):
		return nil
	case known:
		return []change{f.to("toggle", !on)}
	default:
		// The operator's own default may be either.
		return []change{f.set(true), f.set(false)}
	}
}

// unhonoured are Kubernetes' values that need more than the one field: a cloud, a name, an image already on the node.
var unhonoured = []string{"", "LoadBalancer", "ExternalName", "Localhost", "dnsPolicy=None", "imagePullPolicy=Never", "pullPolicy=Never"}

func (f *field) enumChanges() []change {
	var changes []change
	for _, raw := range f.schema.Enum {
		value := decode(raw.Raw)
		word := fmt.Sprint(value)
		if value == nil || word == fmt.Sprint(f.effective()) || slices.Contains(unhonoured, word) || slices.Contains(unhonoured, f.name+"="+word) {
			continue
		}
		// In a union, the value names the section that must come with it.
		lacking := slices.ContainsFunc(f.parent.children(), func(sibling *field) bool {
			return strings.EqualFold(sibling.name, word) && sibling.value == nil && !sibling.selfContained()
		})
		if !lacking && !addOn.MatchString(word) {
			changes = append(changes, f.set(value))
		}
	}
	return changes
}

var (
	proseName = regexp.MustCompile(`(?i)(description|message|comment|greeting|title|displayname|banner)$|^(text|notes?)$`)
	bytesName = regexp.MustCompile(`(?i)storage|size|memory|capacity`)
	// amount is a duration or a quantity, which stays one when its number changes.
	amount = regexp.MustCompile(`^([1-9]\d{0,8})(ms|[smhd]|[KMGT]i?B?)$`)
)

func (f *field) stringChanges() []change {
	text, _ := f.effective().(string)
	switch parts := amount.FindStringSubmatch(text); {
	case f.isImage():
		if text == "" {
			text = f.marker()
		}
		return []change{f.breakage("image", broken.Unpullable+text), f.breakage("container", broken.Crashing+text)}
	case proseName.MatchString(f.name), f.value == nil && f.isIdentity():
		return []change{f.set(f.marker())}
	case f.name == "serviceType" && text != "NodePort":
		return []change{f.set("NodePort")}
	case strings.Contains(strings.ToLower(f.path), "request"):
		// A larger one might pass its limit.
	case parts != nil:
		n, _ := strconv.ParseInt(parts[1], 10, 64)
		c := f.set(fmt.Sprint(n+f.unusual(6, 18), parts[2]))
		if parts[2][0] < 'a' {
			c.what = "grow"
		}
		return []change{c}
	case f.value == nil && f.schema.XIntOrString && f.schema.Pattern != "" && bytesName.MatchString(f.name):
		return []change{f.to("grow", f.mebibytes())}
	}
	return nil
}

// isImage reports whether the field starts the name of an image that is in use.
func (f *field) isImage() bool {
	if f.parent.value == nil || f.parent.has("registry") {
		return false
	}
	return f.name == "image" || f.value != nil && (strings.HasSuffix(f.name, "Image") || f.name == "repository" && f.parent.name == "image")
}
