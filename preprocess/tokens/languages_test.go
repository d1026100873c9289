package tokens

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

const (
	smallSigLIP2      = "../../models/testdata/checkpoints/siglip2/tokenizer.model"
	smallMultilingual = "../../models/testdata/checkpoints/multilingual/spiece.model"
)

func openVocabulary(t testing.TB, path string) Tokenizer {
	t.Helper()
	if filepath.Base(path) == "tokenizer.model" {
		return kit.Must(OpenSigLIP2(path, 256_000, 64))(t)
	}
	return kit.Must(OpenSigLIP(path, 250_000, 64))(t)
}

// MODBIAS_VOCABULARY names a real model's vocabulary, and MODBIAS_TOKENS what scripts/reference_model.py made with it.
func TestMultilingualIDsEqualTransformers(t *testing.T) {
	if path := os.Getenv("MODBIAS_VOCABULARY"); path != "" {
		compareIDs(t, openVocabulary(t, path), os.Getenv("MODBIAS_TOKENS"))
		return
	}
	compareIDs(t, openVocabulary(t, smallSigLIP2), "testdata/siglip2.json")
	compareIDs(t, openVocabulary(t, smallMultilingual), "testdata/multilingual.json")
}

// spell gives a caption's words with "|" between them, and its function words in brackets.
func spell(t *testing.T, tokenizer Tokenizer, caption string) string {
	var words []string
	for _, w := range kit.Must(tokenizer.Split(caption))(t).Words {
		word := caption[w.Start:w.End]
		if w.Function {
			word = "(" + word + ")"
		}
		words = append(words, word)
	}
	return strings.Join(words, "|")
}

func TestScriptsWithoutSpacesAreCutIntoWords(t *testing.T) {
	// These two spell every character by its bytes, so each of Unicode's boundaries is one between tokens.
	clip := kit.Must(OpenCLIP("../../models/testdata/checkpoints/laion/tokenizer.json", "", 1000, 77))(t)
	for _, tokenizer := range []Tokenizer{realTokenizer(t), clip} {
		const caption, want = "灰猫，iPhone15很贵! コーヒーを", "灰|猫，|iPhone15|很|贵!|コーヒー|を"
		if got := spell(t, tokenizer, caption); got != want {
			t.Errorf("%T gives %s, want %s", tokenizer, got, want)
		}
	}
	// These have pieces for the words that their text repeats, and a piece is never cut.
	for _, path := range []string{smallSigLIP2, smallMultilingual} {
		const caption, want = "A  harbour, 龘北京的𩸽", "(A)|harbour,|龘|北京|(的)|𩸽"
		if got := spell(t, openVocabulary(t, path), caption); got != want {
			t.Errorf("%s gives %s, want %s", path, got, want)
		}
	}
}

func TestNoWordEndsAtAJoinerOrAVoicingMark(t *testing.T) {
	for _, path := range []string{smallSigLIP2, smallMultilingual} {
		for _, word := range []string{"ｶﾞｯｺｳ", "👨\u200d👩\u200d👧", "నేపాల్\u200cలో"} {
			if got := spell(t, openVocabulary(t, path), word); got != word {
				t.Errorf("%s cuts %q into %q", path, word, got)
			}
		}
	}
}

func TestFunctionWordsAreTheCommonShortOnesOfEachAlphabet(t *testing.T) {
	// The commonest come first. Each alphabet has four short words, of which two count.
	const ranked = "▁because ing ▁The ▁the ▁und ▁cat ▁dog ▁và ▁của ▁mèo ▁chó ▁на ▁не ▁кот ▁дом 可以 的 了 猫 狗"
	pieces := map[string]piece{}
	for rank, text := range strings.Fields(ranked) {
		pieces[text] = piece{score: -float32(rank)}
	}
	isFunction := multilingualFunctionWords(pieces)
	words := strings.Fields(strings.ReplaceAll(ranked, space, "") + " (the), の و — 😀 7 말")
	got := slices.DeleteFunc(words, func(word string) bool { return !isFunction(word) })
	if want := strings.Fields("the und và của на не 的 了 (the), の و —"); !slices.Equal(got, want) {
		t.Errorf("function words %q, want %q", got, want)
	}
}

func TestAnyMixOfScriptsGivesOrderedWords(t *testing.T) {
	tokenizers := []Tokenizer{realTokenizer(t), openVocabulary(t, smallSigLIP2), openVocabulary(t, smallMultilingual)}
	part := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"北京", "猫", "ｶﾞ", "น้ำ", "İ", " ", "\n", "▁", "<b>", "!", "\xff", "㍿"}))
	kit.Property(t, func(t *rapid.T) {
		caption := strings.Join(rapid.SliceOfN(part, 0, 40).Draw(t, "parts"), "")
		for _, tokenizer := range tokenizers {
			c, err := tokenizer.Split(caption)
			if err != nil || c.Len() > 63 || c.Truncated && c.Len() < 63 || len(tokenizer.Frame(c.Words)) != 64 {
				t.Fatalf("%q gives %+v, %v", caption, c, err)
			}
			checkWords(t, caption, c.Words)
		}
	})
}

func TestVeryLongCaptionsAreCut(t *testing.T) {
	tokenizer := openVocabulary(t, smallSigLIP2)
	for _, unit := range []string{"the ", "北京", " ", "\n"} {
		if c := kit.Must(tokenizer.Split(strings.Repeat(unit, 100_000)))(t); !c.Truncated || c.Len() != 63 {
			t.Errorf("%q repeated gives %d tokens, truncated %v", unit, c.Len(), c.Truncated)
		}
	}
}

func TestVocabularyMustFitTheModel(t *testing.T) {
	_, err := OpenSigLIP(smallMultilingual, 300, 64)
	kit.WantError(t, err, "spiece.model has the id", "the model embeds 300")
	_, err = OpenSigLIP(smallSigLIP2, 256_000, 64)
	kit.WantError(t, err, "tokenizer.model", "not a Unigram model")
	_, err = OpenSigLIP2(smallMultilingual, 256_000, 64)
	kit.WantError(t, err, "spiece.model", "not a BPE model")
}
