package conformance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

// A recording is JSON Lines: a line that names a case, then a line for each answer.
type recordedLine struct {
	Case string `json:"case,omitempty"`
	answer
	// Like is the number of an earlier answer of the case. If it is set, Body is
	// a merge patch on that answer's body.
	Like int `json:"like,omitempty"`
}

func recordingPath(suite string) string { return filepath.Join("testdata", suite+".jsonl") }

func readRecording(suite string) (map[string]transcript, error) {
	data, err := os.ReadFile(recordingPath(suite))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	recorded, err := parseRecording(data)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", recordingPath(suite), err)
	}
	return recorded, nil
}

func parseRecording(data []byte) (map[string]transcript, error) {
	recorded, name, number := map[string]transcript{}, "", 0
	for text := range bytes.Lines(data) {
		number++
		var line recordedLine
		err := json.Unmarshal(text, &line)
		if err == nil && line.Like != 0 {
			line.Body, err = patched(recorded[name], line.Like, line.Body)
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("%d: %w", number, err)
		case line.Case != "":
			name = line.Case
		default:
			recorded[name] = append(recorded[name], line.answer)
		}
	}
	return recorded, nil
}

func patched(earlier transcript, like int, patch any) (body any, err error) {
	if like < 1 || like > len(earlier) {
		return nil, fmt.Errorf("the case has no answer %d", like)
	}
	text, err := jsonpatch.MergePatch([]byte(toJSON(earlier[like-1].Body)), []byte(toJSON(patch)))
	if err != nil {
		return nil, err
	}
	return body, json.Unmarshal(text, &body)
}

func writeRecording(s *suite, recorded map[string]transcript) error {
	var text bytes.Buffer
	for _, c := range s.cases {
		text.WriteString(formatCase(c.name, recorded[c.name]))
	}
	return os.WriteFile(recordingPath(s.name), text.Bytes(), 0o644)
}

func formatCase(name string, answers transcript) string {
	if len(answers) == 0 {
		return ""
	}
	text := toJSON(map[string]string{"case": name}) + "\n"
	for i, a := range answers {
		text += shortestLine(answers[:i], a) + "\n"
	}
	return text
}

func shortestLine(earlier transcript, a answer) string {
	best, body := toJSON(recordedLine{answer: a}), toJSON(a.Body)
	for i := range earlier {
		patch, err := jsonpatch.CreateMergePatch([]byte(toJSON(earlier[i].Body)), []byte(body))
		if err != nil {
			continue
		}
		line := recordedLine{answer: a, Like: i + 1}
		line.Body = decode(patch)
		// A merge patch cannot say null.
		if back, err := patched(earlier, line.Like, line.Body); err == nil && toJSON(back) == body && len(toJSON(line)) < len(best) {
			best = toJSON(line)
		}
	}
	return best
}
