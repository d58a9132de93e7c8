// Package jsontree works on decoded JSON, as unstructured objects hold it, without
// reflection and without going back to text. Custom resources spend most of their
// time here. Each function is tested against the library that it stands in for.
package jsontree

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	kjson "sigs.k8s.io/json"
)

// Equal reports whether two values are the same. 1.0 is not 1 until [Settle] has run.
func Equal(a, b any) bool {
	switch x := a.(type) {
	case map[string]any:
		y, ok := b.(map[string]any)
		return ok && maps.EqualFunc(x, y, Equal)
	case []any:
		y, ok := b.([]any)
		return ok && slices.EqualFunc(x, y, Equal)
	default:
		return a == b
	}
}

// Settle makes a value, in place, what it would be if encoded and read again: whole
// numbers become int64, and Go types that JSON lacks become those that it has.
func Settle(value map[string]any) error {
	_, _, err := settle(value)
	return err
}

// settle writes nothing to what is settled already, which may be shared.
func settle(value any) (settled any, changed bool, err error) {
	switch v := value.(type) {
	case nil, string, bool, int64:
	case map[string]any:
		for key, item := range v {
			if item, changed, err = settle(item); err != nil {
				return nil, false, err
			} else if changed {
				v[key] = item
			}
		}
	case []any:
		for i, item := range v {
			if item, changed, err = settle(item); err != nil {
				return nil, false, err
			} else if changed {
				v[i] = item
			}
		}
	default:
		data, err := json.Marshal(v)
		if err == nil {
			err = kjson.UnmarshalCaseSensitivePreserveInts(data, &settled)
		}
		_, stillFloat := settled.(float64)
		_, wasFloat := v.(float64)
		return settled, !wasFloat || !stillFloat, err
	}
	return nil, false, nil
}

// Size is about the length of a value's encoding.
func Size(value any) int {
	size := 2
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			size += len(key) + 4 + Size(item)
		}
	case []any:
		for _, item := range v {
			size += 1 + Size(item)
		}
	case string:
		size += len(v)
	}
	return size
}

// Marshal gives the same bytes as [json.Marshal].
func Marshal(value any) ([]byte, error) {
	e := encoder{data: make([]byte, 0, 1024)}
	e.write(value)
	return e.data, e.err
}

type encoder struct {
	data []byte
	keys []string // a stack, shared by the maps being written
	err  error
}

func (e *encoder) write(value any) {
	switch v := value.(type) {
	case map[string]any:
		e.writeMap(v)
	case []any:
		e.writeList(v)
	case string:
		e.writeString(v)
	case int64:
		e.data = strconv.AppendInt(e.data, v, 10)
	case bool:
		e.data = strconv.AppendBool(e.data, v)
	default:
		e.writeOther(v)
	}
}

func (e *encoder) writeMap(m map[string]any) {
	if m == nil {
		e.writeOther(nil)
		return
	}
	from := len(e.keys)
	for key := range m {
		e.keys = append(e.keys, key)
	}
	keys := e.keys[from:]
	slices.Sort(keys)
	e.data = append(e.data, '{')
	for i, key := range keys {
		if i > 0 {
			e.data = append(e.data, ',')
		}
		e.writeString(key)
		e.data = append(e.data, ':')
		e.write(m[key])
	}
	e.data, e.keys = append(e.data, '}'), e.keys[:from]
}

func (e *encoder) writeList(list []any) {
	if list == nil {
		e.writeOther(nil)
		return
	}
	e.data = append(e.data, '[')
	for i, item := range list {
		if i > 0 {
			e.data = append(e.data, ',')
		}
		e.write(item)
	}
	e.data = append(e.data, ']')
}

func (e *encoder) writeString(s string) {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			e.writeOther(s)
			return
		}
	}
	e.data = append(append(append(e.data, '"'), s...), '"')
}

func (e *encoder) writeOther(value any) {
	data, err := json.Marshal(value)
	if e.data = append(e.data, data...); err != nil {
		e.err = err
	}
}

// Merge applies a JSON merge patch in place, and takes the patch over.
func Merge(target, patch map[string]any) {
	for key, value := range patch {
		inner, isMap := target[key].(map[string]any)
		switch changes, ok := value.(map[string]any); {
		case value == nil:
			delete(target, key)
		case isMap && ok:
			Merge(inner, changes)
		case isMap:
			target[key] = value
		default:
			dropNulls(value)
			target[key] = value
		}
	}
}

func dropNulls(value any) {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			if item == nil {
				delete(v, key)
			}
			dropNulls(item)
		}
	case []any:
		for _, item := range v {
			dropNulls(item)
		}
	}
}
