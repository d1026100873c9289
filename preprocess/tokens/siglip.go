package tokens

import (
	"fmt"
	"os"
	"slices"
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
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	model, err := parseSentencePiece(data)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be used: %w; download the model again", path, err)
	}
	if model.size > vocabulary {
		return nil, fmt.Errorf("%s has %d pieces and the model embeds %d; use the vocabulary that came with the weights", path, model.size, vocabulary)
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
	score := t.start
	for start, end := range fields(caption, siglipGap) {
		text := lower.String(caption[start:end])
		text = strings.Map(dropPunctuation, text)
		text = t.normalize(text)
		word := Word{Start: start, End: end}
		// The character map can put spaces inside a word, as it does for a spacing accent.
		for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ' ' }) {
			var ids []int64
			ids, score = t.segment(space+part, score)
			word.IDs = append(word.IDs, ids...)
		}
		word.Function = t.functionWords[text] || singleLetter(text)
		c.add(word, t.length-1)
		if c.Truncated {
			break
		}
	}
	c.markForeign(func(id int64) bool { return slices.Contains(t.bytes[:], id) })
	return c, nil
}

// siglipGap is what Python calls white space, and sentencepiece's own.
func siglipGap(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f || r == '▁' }

// Frame implements Tokenizer. SigLIP pads with its end mark, and attends to the padding.
func (t *SigLIP) Frame(words []Word) []int64 {
	ids := slices.Repeat([]int64{t.end}, t.length)
	at := 0
	for _, w := range words {
		at += copy(ids[at:t.length-1], w.IDs)
	}
	return ids
}
