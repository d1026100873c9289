package tokens

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

const smallCLIP = "../../models/testdata/checkpoints/laion/tokenizer.json"

// MODBIAS_CLIP_VOCABULARY and MODBIAS_CLIP_TOKENS name another tokenizer.json, and the ids that
// scripts/reference_model.py made with it.
func TestCLIPsIDsEqualTransformers(t *testing.T) {
	tokenizer := kit.Must(OpenCLIP(cmp.Or(os.Getenv("MODBIAS_CLIP_VOCABULARY"), smallCLIP), "", 49408, 77))(t)
	compareIDs(t, tokenizer, cmp.Or(os.Getenv("MODBIAS_CLIP_TOKENS"), "testdata/clip.json"))
}

func TestCLIPFramesAnyCaption(t *testing.T) {
	tokenizer := kit.Must(OpenCLIP(smallCLIP, "", 49408, 77))(t)
	marks := tokenizer.Frame(nil)
	kit.Property(t, func(t *rapid.T) {
		caption := strings.Join(rapid.SliceOfN(rapid.String(), 0, 9).Draw(t, "words"), " ") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		c, err := tokenizer.Split(caption)
		ids := tokenizer.Frame(c.Words)
		if err != nil || len(ids) != c.Len()+2 || len(ids) > 77 || ids[0] != marks[0] || slices.Index(ids, marks[1]) != len(ids)-1 {
			t.Fatalf("%q gives %v, %v", caption, ids, err)
		}
	})
	for caption, want := range map[string]bool{strings.Repeat("the ", 75): false, strings.Repeat("the ", 76): true} {
		if c := kit.Must(tokenizer.Split(caption))(t); c.Truncated != want {
			t.Errorf("%.20q: truncated %v; want %v", caption, c.Truncated, want)
		}
	}
}

func TestAWrongCLIPVocabularyIsRefused(t *testing.T) {
	whole := string(kit.Read(t, smallCLIP))
	for content, want := range map[string]string{
		whole[:len(whole)/2]: "download the model again", "{}": "is not CLIP's vocabulary",
		strings.Replace(whole, `"!</w>": `, `"other": `, 1): `lacks the piece "!</w>"`, whole: "the model embeds 100",
	} {
		_, err := OpenCLIP(kit.Write(t, t.TempDir(), "tokenizer.json", content), "", 100, 77)
		kit.WantError(t, err, "tokenizer.json", want)
	}
	const split = "../../models/testdata/checkpoints/openai/"
	merges := slices.Collect(strings.Lines(string(kit.Read(t, split+"merges.txt"))))
	for _, kept := range []int{0, len(merges) - 1} {
		_, err := OpenCLIP(split+"vocab.json", kit.Write(t, t.TempDir(), "merges.txt", strings.Join(merges[:kept], "")), 49408, 77)
		kit.WantError(t, err, "merges are missing")
	}
}
