package tokens

import (
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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
	room, score, spelled := t.length-1, t.start, 0
	for start, end := range fields(caption) {
		text := t.normalize(strings.Map(dropPunctuation, lower.String(caption[start:end])))
		word := Word{Start: start, End: end}
		// The character map can put spaces inside a word, as it does for a spacing accent.
		for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ' ' }) {
			var ids []int64
			ids, score = t.segment(space+part, score)
			word.IDs = append(word.IDs, ids...)
		}
		first, size := utf8.DecodeRuneInString(text)
		word.Function = t.common[text] || size == len(text) && unicode.IsLower(first)
		if c.Truncated = len(word.IDs) > room; c.Truncated {
			word.IDs = word.IDs[:room]
		}
		if room -= len(word.IDs); len(word.IDs) > 0 {
			c.Words = append(c.Words, word)
		}
		for _, id := range word.IDs {
			if slices.Contains(t.bytes[:], id) {
				spelled++
			}
		}
		if c.Truncated {
			break
		}
	}
	c.Foreign = 2*spelled > c.Len()
	return c, nil
}

// Frame implements Tokenizer. SigLIP pads with its end mark, and attends to the padding.
func (t *SigLIP) Frame(words []Word) []int64 {
	ids := slices.Repeat([]int64{t.end}, t.length)
	at := 0
	for _, w := range words {
		at += copy(ids[at:t.length-1], w.IDs)
	}
	return ids
}

func dropPunctuation(r rune) rune {
	if r < utf8.RuneSelf && (unicode.IsPunct(r) || unicode.IsSymbol(r)) {
		return -1
	}
	return r
}

// fields yields the bounds of the words, which end at what Python calls white space and at sentencepiece's own.
func fields(s string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start := -1
		for at, r := range s + " " {
			switch gap := unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f || r == '▁'; {
			case !gap && start < 0:
				start = at
			case gap && start >= 0:
				if !yield(start, at) {
					return
				}
				start = -1
			}
		}
	}
}
