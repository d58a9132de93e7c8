package redact

import (
	"encoding/base64"
	"reflect"
)

// Strings applies [Secrets.Text], in place, to the strings and bytes that pointer
// leads to, and reports whether any changed. Map keys, enumerations, quantities and
// times stay as they are, so an object is still one of its type.
func (s *Secrets) Strings(pointer any) bool { return s.walk(reflect.ValueOf(pointer)) }

// Bytes returns what encodes, in base64, to a placeholder.
func Bytes(placeholder string) []byte {
	data, _ := base64.StdEncoding.DecodeString(placeholder) // a placeholder is valid base64
	return data
}

func (s *Secrets) walk(v reflect.Value) (changed bool) {
	switch v.Kind() {
	case reflect.String:
		if text := s.Text(v.String()); text != v.String() && v.Type() == reflect.TypeFor[string]() {
			v.SetString(text)
			return true
		}
	case reflect.Pointer:
		return s.walk(v.Elem())
	case reflect.Interface:
		return !v.IsNil() && s.walkCopy(v.Elem(), v.Set)
	case reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			changed = s.walkCopy(entry.Value(), func(value reflect.Value) { v.SetMapIndex(entry.Key(), value) }) || changed
		}
	case reflect.Struct:
		for i := range v.NumField() {
			changed = v.Field(i).CanSet() && s.walkField(v, i) || changed
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return s.walkBytes(v)
		}
		for i := range v.Len() {
			changed = s.walk(v.Index(i)) || changed
		}
	}
	return changed
}

// walkCopy is for a value that cannot be changed where it is.
func (s *Secrets) walkCopy(v reflect.Value, set func(reflect.Value)) bool {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	changed := s.walk(own)
	if changed {
		set(own)
	}
	return changed
}

func (s *Secrets) walkField(v reflect.Value, i int) bool {
	field := v.Field(i)
	if field.Type() != reflect.TypeFor[[]byte]() || v.Type().Field(i).Name != "Raw" {
		return s.walk(field)
	}
	// RawExtension and FieldsV1 hold JSON, which must stay valid.
	before := string(field.Bytes())
	field.SetBytes(s.JSON(field.Bytes()))
	return string(field.Bytes()) != before
}

func (s *Secrets) walkBytes(v reflect.Value) bool {
	before := string(v.Bytes())
	switch text := s.Text(before); {
	case text == before:
		return false
	case placeholderPattern.MatchString(text):
		v.SetBytes(Bytes(text))
	default:
		v.SetBytes([]byte(text))
	}
	return true
}
