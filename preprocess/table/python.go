package table

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// pandas and Hugging Face's datasets save a list or a dict into a CSV file as Python prints it.
var (
	pythonToken = regexp.MustCompile(`(?s)b?'(?:\\.|[^'\\])*'|b?"(?:\\.|[^"\\])*"|[\w.+-]+|[^\s,]`)
	closing     = [256]byte{'[': ']', '{': '}', '(': ')'}
	pythonWords = map[string]string{"None": "null", "nan": "null", "True": "true", "False": "false", "(": "[", ")": "]"}
)

// ParseNested reads a list or an object that is written as JSON, or as Python or NumPy prints it.
func ParseNested(text string) gjson.Result {
	if len(text) < 2 || closing[text[0]] != text[len(text)-1] || closing[text[0]] == 0 {
		return gjson.Result{}
	}
	if json.Valid([]byte(text)) {
		return gjson.Parse(text)
	}
	text = pythonAsJSON(text)
	if !json.Valid([]byte(text)) {
		return gjson.Result{}
	}
	return gjson.Parse(text)
}

// pythonAsJSON sets the commas afresh, since NumPy prints none and a tuple may end in one.
func pythonAsJSON(text string) string {
	var out strings.Builder
	last := "["
	for _, token := range pythonToken.FindAllString(text, -1) {
		if word, known := pythonWords[token]; known {
			token = word
		} else if len(token) > 1 && strings.ContainsAny(token[len(token)-1:], `'"`) {
			token = pythonString(token)
		}
		if !strings.ContainsAny(last[:1], "[{:") && !strings.ContainsAny(token[:1], "]}:") {
			out.WriteByte(',')
		}
		out.WriteString(token)
		last = token
	}
	return out.String()
}

// pythonString gives bytes as base64.
func pythonString(literal string) string {
	literal, isBytes := strings.CutPrefix(literal, "b")
	var content []byte
	for rest := literal[1 : len(literal)-1]; rest != ""; {
		r, wide, tail, err := strconv.UnquoteChar(rest, literal[0])
		if err != nil { // as in a Windows path that was typed by hand
			r, tail = rune(rest[0]), rest[1:]
		}
		if isBytes && !wide {
			content = append(content, byte(r))
		} else {
			content = append(content, string(r)...)
		}
		rest = tail
	}
	var value any = string(content)
	if isBytes && !isPrintable(content) {
		value = content
	}
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func isPrintable(content []byte) bool {
	return !strings.ContainsFunc(string(content), func(r rune) bool { return r < ' ' || r == '\uFFFD' })
}
