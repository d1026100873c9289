package tokens

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models/hub"
)

func realTokenizer(t testing.TB) *SigLIP {
	t.Helper()
	source := kit.Must(hub.Open("google/siglip-base-patch16-224", false, nil))(t)
	_, path, err := source.First(t.Context(), "spiece.model")
	kit.OK(t, err)
	return kit.Must(OpenSigLIP(path, 32000, 64))(t)
}

// MODBIAS_TOKENS names a larger set than the stored one; scripts/reference_model.py makes both.
func TestIDsEqualTransformers(t *testing.T) {
	compareIDs(t, realTokenizer(t), cmp.Or(os.Getenv("MODBIAS_TOKENS"), "testdata/transformers.json"))
}

func compareIDs(t *testing.T, tokenizer Tokenizer, reference string) {
	cases := kit.ReadJSON[[]struct {
		Caption string
		IDs     []int64
	}](t, reference)
	if len(cases) == 0 {
		t.Fatal("no reference")
	}
	for _, c := range cases {
		if got := tokenizer.Frame(kit.Must(tokenizer.Split(c.Caption))(t).Words); !slices.Equal(got, c.IDs) {
			t.Errorf("%q:\n got %v\nwant %v", c.Caption, got, c.IDs)
		}
	}
	t.Logf("compared %d captions", len(cases))
}

func TestWordsKeepTheirPlaces(t *testing.T) {
	const caption = "The  café's -- x owner, in\tParis!"
	var words, content []string
	for _, w := range kit.Must(realTokenizer(t).Split(caption))(t).Words {
		words = append(words, caption[w.Start:w.End])
		if !w.Function {
			content = append(content, caption[w.Start:w.End])
		}
	}
	if want := []string{"The", "café's", "x", "owner,", "in", "Paris!"}; !slices.Equal(words, want) {
		t.Errorf("words %q, want %q", words, want)
	}
	if want := []string{"café's", "owner,", "Paris!"}; !slices.Equal(content, want) {
		t.Errorf("content words %q, want %q", content, want)
	}
}

func TestLongCaptionsAreMarked(t *testing.T) {
	tokenizer := realTokenizer(t)
	for caption, want := range map[string]bool{strings.Repeat("cat ", 63): false, strings.Repeat("cat ", 64): true} {
		if c := kit.Must(tokenizer.Split(caption))(t); c.Truncated != want {
			t.Errorf("%.20q: truncated %v; want %v", caption, c.Truncated, want)
		}
	}
}

func checkCaption(t interface{ Fatalf(string, ...any) }, tokenizer *SigLIP, caption string) {
	c, err := tokenizer.Split(caption)
	ids := tokenizer.Frame(c.Words)
	if err != nil || len(ids) != 64 || slices.Index(ids, tokenizer.end) != c.Len() || slices.Max(ids) >= int64(len(tokenizer.sizes)) || slices.Min(ids) < 0 {
		t.Fatalf("%q gives %v, %v", caption, ids, err)
	}
	checkWords(t, caption, c.Words)
}

func checkWords(t interface{ Fatalf(string, ...any) }, caption string, words []Word) {
	end := 0
	for _, w := range words {
		if w.Start < end || w.End <= w.Start || w.End > len(caption) || len(w.IDs) == 0 {
			t.Fatalf("%q has the word %+v", caption, w)
		}
		end = w.End
	}
}

func TestAnyCaptionGivesAFrameAndOrderedWords(t *testing.T) {
	tokenizer := realTokenizer(t)
	kit.Property(t, func(t *rapid.T) {
		checkCaption(t, tokenizer, strings.Join(rapid.SliceOfN(rapid.String(), 0, 30).Draw(t, "words"), " "))
	})
}

func TestDamagedVocabularyIsRefused(t *testing.T) {
	whole := kit.Vocabulary()
	for _, content := range [][]byte{nil, whole[:len(whole)-3], []byte("<html>")} {
		_, err := OpenSigLIP(kit.Write(t, t.TempDir(), "spiece.model", content), 32000, 64)
		kit.WantError(t, err, "spiece.model", "download the model again")
	}
}

func FuzzTokenizer(f *testing.F) {
	tokenizer := realTokenizer(f)
	f.Add("Hello, wörld ﬁ ▁ 猫", kit.Vocabulary())
	f.Add("\xff\x00 x´y", []byte{0x1a, 0x06, 0x12, 0x04, 0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, caption string, vocabulary []byte) {
		checkCaption(t, tokenizer, caption)
		if model, err := parseSentencePiece(vocabulary, unigram); err == nil {
			model.segment(strings.ToValidUTF8(caption, ""), 0)
		}
	})
}
