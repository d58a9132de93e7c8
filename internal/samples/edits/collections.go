package edits

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	labelsName = regexp.MustCompile(`(?i)(labels|annotations)$`)
	// vocabulary names a list or a map whose keys are not the user's to choose.
	vocabulary = regexp.MustCompile(`(?i)selector|matchlabels|depend|target|plugin|feature|extension|module|args|flags|class|resource|limits|requests|image|version|namespace|mount`)
)

func (f *field) freelyKeyed() bool {
	return !vocabulary.MatchString(f.name) && !pointer.MatchString(f.name)
}

// identity returns the property that names an item of this list, if the user chooses it.
func (f *field) identity() string {
	item := f.item(0)
	if item == nil || len(item.schema.Properties) < 2 || item.has("kind") || item.has("namespace") || !f.freelyKeyed() {
		return ""
	}
	for _, name := range []string{"name", "groupName"} {
		if item.has(name) {
			return name
		}
	}
	return ""
}

func (f *field) isIdentity() bool {
	return f.parent.parent != nil && f.parent.parent.identity() == f.name
}

func (f *field) listChanges() []change {
	var changes []change
	if item := f.newItem(); item != nil {
		changes = append(changes, f.add(item))
	}
	return append(changes, f.removals()...)
}

func (f *field) add(item any) change {
	if f.value == nil {
		return f.set([]any{item})
	}
	return f.to("add", append(slices.Clone(f.list()), item))
}

// newItem returns an unused value of an enum, or the last item under a new name, or else the least item there can be.
func (f *field) newItem() any {
	list := f.list()
	next := f.item(len(list))
	if len(next.schema.Enum) > 0 {
		for _, c := range next.enumChanges() {
			if !slices.ContainsFunc(list, func(item any) bool { return fmt.Sprint(item) == fmt.Sprint(c.value) }) {
				return c.value
			}
		}
	}
	key := f.identity()
	if key == "" {
		return f.blankItem()
	}
	if len(list) == 0 {
		if next.has("image") || !next.selfContained() {
			return nil
		}
		return put(next.least(), key, f.marker())
	}
	last := f.item(len(list) - 1)
	item := put(last.object(), key, f.marker())
	for _, child := range last.children() {
		if _, isNumber := child.value.(int64); isNumber && portName.MatchString(child.name) {
			if changes := child.changes(); len(changes) > 0 {
				item[child.name] = changes[0].value
			}
		}
	}
	return item
}

// blankItem is the first item of a list whose items have only optional fields. The schema
// takes it, so an operator must at least survive it.
func (f *field) blankItem() any {
	if item := f.item(0); f.value == nil && item.kind() == nil && len(item.schema.Properties) > 0 && len(item.schema.Required) == 0 && f.freelyKeyed() {
		return map[string]any{}
	}
	return nil
}

// removals take away the last item, and the first, which moves the others.
func (f *field) removals() []change {
	list := f.list()
	if len(list) < 2 {
		return nil
	}
	var changes []change
	for _, i := range []int{len(list) - 1, 0} {
		// A flag and its value may be two items.
		if word, _ := list[0].(string); strings.HasPrefix(word, "-") || f.name == "command" {
			break
		}
		if rest := slices.Delete(slices.Clone(list), i, i+1); !f.orphans(rest, list[i]) {
			changes = append(changes, f.to("remove", rest))
		}
	}
	return changes
}

func (f *field) mapChanges() []change {
	var changes []change
	if f.entry("").schema.Type == "string" && f.freelyKeyed() {
		changes = append(changes, f.addEntry(f.marker(), f.marker()))
	}
	keys := slices.DeleteFunc(f.keys(), func(key string) bool { return f.selectedOn(map[string]any{key: ""}) })
	for _, key := range keys {
		if value := f.otherEntry(key); value != "" {
			changes = append(changes, f.to("change", put(f.object(), key, value)))
			break
		}
	}
	if len(keys) > 0 && len(f.object()) > 1 {
		changes = append(changes, f.to("remove", put(f.object(), keys[len(keys)-1], nil)))
	}
	return changes
}

func (f *field) addEntry(key string, value any) change {
	if f.value == nil {
		return f.set(map[string]any{key: value})
	}
	return f.to("add", put(f.object(), key, value))
}

// otherEntry returns another value for a key, or "" if the value may mean something.
func (f *field) otherEntry(key string) string {
	text, isText := f.object()[key].(string)
	if !isText || !f.freelyKeyed() {
		return ""
	}
	// A key with a prefix belongs to some program, which reads its value.
	if labelsName.MatchString(f.name) && !strings.Contains(key, "/") || proseName.MatchString(key) {
		return f.marker()
	}
	if n, err := strconv.ParseInt(text, 10, 32); err == nil && n > 1 {
		return fmt.Sprint(n + 1)
	}
	return ""
}
