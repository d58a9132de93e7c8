// Package redact learns the values of Secrets and replaces them, wherever they turn
// up, with numbered placeholders.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// Outside a Secret, a value shorter than minFound cannot be told from other text,
	// and one shorter than minEmbedded is only replaced as a word of its own.
	minFound, minEmbedded = 4, 8
	// The lines of a value, such as a key in PEM, are looked for one by one if this long.
	minLine = 16
)

var placeholderPattern = regexp.MustCompile(`^REDACTED((?:\d{4})+)$`)

// Secrets is the values learnt so far. The zero value knows none. It is not safe for
// use by several goroutines.
type Secrets struct {
	placeholders map[string]string
	// spellings is indexed by their first bytes, and has the longest first.
	spellings map[string][]spelling
	highest   int
	// names are kept. namesWith has, for each value that was met, the longer names that hold it.
	names     map[string]bool
	namesWith map[string][]string
}

// spelling is one way in which a value may be written.
type spelling struct{ text, placeholder string }

// Empty reports whether no value has been learnt.
func (s *Secrets) Empty() bool { return len(s.placeholders) == 0 }

// Plain learns a value and returns its placeholder. A placeholder is valid base64, so
// it reads the same in data, in stringData and in a log line.
func (s *Secrets) Plain(value string) string {
	if known, ok := s.placeholders[value]; ok || value == "" {
		return known
	}
	for _, text := range []string{value, base64.StdEncoding.EncodeToString([]byte(value))} {
		if match := placeholderPattern.FindStringSubmatch(text); match != nil {
			number, _ := strconv.Atoi(match[1]) // Redacted before: keep its number out of use.
			s.highest = max(s.highest, number)
			return text
		}
	}
	if s.placeholders == nil {
		s.placeholders, s.spellings = map[string]string{}, map[string][]spelling{}
	}
	s.highest++
	placeholder := fmt.Sprintf("REDACTED%0*d", (len(strconv.Itoa(s.highest))+3)/4*4, s.highest)
	s.placeholders[value] = placeholder
	for _, text := range spellingsOf(value) {
		s.lookFor(text, placeholder)
	}
	return placeholder
}

// encoded is [Secrets.Plain] for a value that ought to be base64.
func (s *Secrets) encoded(text string) string {
	if value, err := base64.StdEncoding.DecodeString(text); err == nil {
		return s.Plain(string(value))
	}
	return s.Plain(text)
}

func spellingsOf(value string) []string {
	raw, trimmed := []byte(value), strings.TrimSpace(value)
	all := []string{base64.StdEncoding.EncodeToString(raw)}
	if len(trimmed) < minFound || strings.EqualFold(trimmed, "true") || strings.EqualFold(trimmed, "false") {
		return all
	}
	inJSON, _ := json.Marshal(trimmed) // a string always encodes
	inGo := strconv.Quote(trimmed)
	all = append(all, trimmed, string(inJSON[1:len(inJSON)-1]), inGo[1:len(inGo)-1], url.QueryEscape(trimmed), fmt.Sprintf("%d", raw),
		base64.RawStdEncoding.EncodeToString(raw), base64.RawURLEncoding.EncodeToString(raw))
	for line := range strings.Lines(trimmed) {
		if line = strings.TrimSpace(line); len(line) >= minLine {
			all = append(all, line)
		}
	}
	return all
}

func (s *Secrets) lookFor(text, placeholder string) {
	start := text[:minFound]
	known := s.spellings[start]
	if slices.ContainsFunc(known, func(k spelling) bool { return k.text == text }) {
		return
	}
	known = append(known, spelling{text, placeholder})
	slices.SortStableFunc(known, func(a, b spelling) int { return cmp.Compare(len(b.text), len(a.text)) })
	s.spellings[start] = known
}

// Text replaces the values learnt so far, whether plain, quoted or in base64.
func (s *Secrets) Text(text string) string {
	if s.Empty() {
		return text
	}
	var b strings.Builder
	done := 0
	for i := 0; i+minFound <= len(text); i++ {
		for _, known := range s.spellings[text[i:i+minFound]] {
			end := i + len(known.text)
			if end <= done || !strings.HasPrefix(text[i:], known.text) || len(known.text) < minEmbedded && (inWord(text, i-1) || inWord(text, end)) {
				continue
			}
			if s.inName(text, i, end) {
				continue
			}
			// A value may begin inside the one before. Neither may leave a part behind.
			b.WriteString(text[done:max(done, i)] + known.placeholder)
			done = end
			break
		}
	}
	if done == 0 {
		return text
	}
	return b.String() + text[done:]
}

func inWord(text string, i int) bool {
	if i < 0 || i >= len(text) || i > 0 && text[i-1] == '\\' { // The n of \n is no letter.
		return false
	}
	c := text[i]
	return c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
}
