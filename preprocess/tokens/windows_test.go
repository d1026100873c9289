package tokens

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestWindowsHoldAllOfATextAndEachFits(t *testing.T) {
	tokenizers := []Tokenizer{realTokenizer(t), openVocabulary(t, smallSigLIP2)}
	part := rapid.SampledFrom([]string{"the ", "harbour ", "北京", "猫", "น้ำ", " ", "\n", "!!", strings.Repeat("xq", 150), strings.Repeat(" ", 900)})
	kit.Property(t, func(t *rapid.T) {
		text := strings.TrimSpace(strings.Join(rapid.SliceOfN(part, 1, 120).Draw(t, "parts"), ""))
		for _, tokenizer := range tokenizers {
			windows, err := Windows(tokenizer, text)
			if whole, _ := tokenizer.Split(text); err != nil || whole.Truncated && windows == nil || !whole.Truncated && len(text) <= longestWindow && windows != nil {
				t.Fatalf("%q has the windows %v, %v", text, windows, err)
			}
			at := 0
			for _, w := range windows {
				window := text[w[0]:w[1]]
				if c, _ := tokenizer.Split(window); c.Truncated || !utf8.ValidString(window) || strings.TrimSpace(text[at:w[0]]) != "" {
					t.Fatalf("%q does not fit, or comes after a gap", window)
				}
				at = w[1]
			}
			if windows != nil && len(windows) < MaxWindows && at != len(text) {
				t.Fatalf("the windows end at %d of %d", at, len(text))
			}
		}
	})
}

func TestWindowsAreFullAndLimited(t *testing.T) {
	for words, want := range map[int]int{63: 0, 64: 2, 620: 10, 1_000_000: MaxWindows} {
		if got := kit.Must(Windows(realTokenizer(t), strings.TrimSpace(strings.Repeat("cat ", words))))(t); len(got) != want {
			t.Errorf("%d words have %d windows, want %d", words, len(got), want)
		}
	}
}
