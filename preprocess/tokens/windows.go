package tokens

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxWindows is how much of a text a model reads: with SigLIP, some 12,000 words.
	MaxWindows = 256
	// longestWindow is in bytes. It keeps the work in line with the text's length, and only spaces or marks fill it.
	longestWindow = 4096
)

// Windows divides a text between words, into stretches for each of which the model has room. It gives their starts and
// ends in bytes, or nil if the text fits as it is. The last of MaxWindows may end before the text does.
func Windows(t Tokenizer, text string) (windows [][2]int, err error) {
	for start := 0; start < len(text) && len(windows) < MaxWindows; {
		length, err := fitting(t, text[start:])
		if err != nil || length == len(text) {
			return nil, err
		}
		window := strings.TrimRightFunc(text[start:start+length], unicode.IsSpace)
		windows = append(windows, [2]int{start, start + len(window)})
		start = len(text) - len(strings.TrimLeftFunc(text[start+length:], unicode.IsSpace))
	}
	return windows, nil
}

// fitting says how many of a text's first bytes the model has room for.
func fitting(t Tokenizer, text string) (length int, err error) {
	for length = wholeCharacters(text, longestWindow); ; {
		c, err := t.Split(text[:length])
		if err != nil || !c.Truncated {
			return length, err
		}
		shorter := wholeCharacters(text, length/2) // for a word that is longer than a window
		if last := len(c.Words) - 1; c.Words[last].Start > c.Words[0].Start {
			shorter = c.Words[last].Start // that word may lack its end
		}
		if shorter == length {
			return length, nil
		}
		length = shorter
	}
}

// wholeCharacters is the length of a text's first bytes, with the rest of a character that they would cut.
func wholeCharacters(text string, bytes int) int {
	bytes = min(max(bytes, 1), len(text))
	for bytes < len(text) && !utf8.RuneStart(text[bytes]) {
		bytes++
	}
	return bytes
}
