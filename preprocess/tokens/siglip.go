package tokens

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// SigLIP gives the ids of transformers' SiglipTokenizer. One difference is meant: "</s>" or "<unk>" in a caption
// is text, and never the model's own mark.
type SigLIP struct {
	*sentencePiece
	path   string
	length int
	// start is the score at which a caption's segmentation begins. The reference puts "<unk>" in front and cuts
	// its tokens off again, and in float32 the score that they leave decides ties such as "mmm".
	start float32
}

// OpenSigLIP reads a sentencepiece model, for a tower that embeds vocabulary ids at length positions.
func OpenSigLIP(path string, vocabulary, length int) (*SigLIP, error) {
	model, err := readSentencePiece(path, unigram, vocabulary)
	if err != nil {
		return nil, err
	}
	t := &SigLIP{sentencePiece: model, path: path, length: length}
	_, t.start = model.segment(space+"<unk>", 0)
	return t, nil
}

// Split implements Tokenizer.
func (t *SigLIP) Split(caption string) (c Caption, err error) {
	defer func() {
		if recover() != nil { // sugarme's trie trusts its offsets
			err = fmt.Errorf("%s has a damaged character map; download the model again", t.path)
		}
	}()
	lower := cases.Lower(language.Und)
	prepare := func(text string) string {
		text = lower.String(text)
		text = strings.Map(dropPunctuation, text)
		return t.normalize(text)
	}
	size := func(id int64) int { return t.sizes[id] }
	words := cutter{prepare: prepare, isFunction: t.isFunction, size: size, limit: t.length - 1}
	score := t.start
	for start, end := range fields(caption, siglipGap) {
		text := prepare(caption[start:end])
		field := Word{Start: start, End: end}
		// The character map can put spaces inside a word, as it does for a spacing accent.
		for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ' ' }) {
			var ids []int64
			ids, score = t.segment(space+part, score)
			field.IDs = append(field.IDs, ids...)
		}
		words.add(&c, caption, field)
		if c.Truncated {
			break
		}
	}
	return c, nil
}

// siglipGap is what Python calls white space, and sentencepiece's own.
func siglipGap(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f || r == '▁' }

// Frame implements Tokenizer. SigLIP pads with its end mark, and attends to the padding.
func (t *SigLIP) Frame(words []Word) []int64 { return t.frame(words, t.length, t.end) }
