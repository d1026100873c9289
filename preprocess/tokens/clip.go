package tokens

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const startMark, endMark = "<|startoftext|>", "<|endoftext|>"

const clipPieces = `'s|'t|'re|'ve|'m|'ll|'d|\pL+|\pN|[^\pL\pN]+`

// transformers splits a word twice. The first split sets a literal "<|endoftext|>" apart, so that in the second its
// "|>" does not run into any punctuation that follows.
var (
	clipFirstCut  = regexp.MustCompile(regexp.QuoteMeta(startMark) + "|" + regexp.QuoteMeta(endMark) + "|" + clipPieces)
	clipSecondCut = regexp.MustCompile(clipPieces)
)

type clip struct {
	*bpe
	start, end    int64
	length        int
	functionWords map[string]bool
	sizes         map[int64]int // how many bytes each piece spells
}

// OpenCLIP reads tokenizer.json or, if merges is not empty, vocab.json and merges.txt, for a tower that embeds
// vocabulary ids at length positions. It gives the ids of transformers' CLIPTokenizer, except that "<|endoftext|>"
// in a caption is text.
func OpenCLIP(path, merges string, vocabulary, length int) (Tokenizer, error) {
	model, err := readBPE(path, merges)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be used: %w; download the model again", path, err)
	}
	t := &clip{
		bpe: model, start: model.ids[startMark], end: model.ids[endMark], length: length,
		functionWords: map[string]bool{}, sizes: map[int64]int{},
	}
	for piece, id := range model.ids {
		if id < 0 || id >= int64(vocabulary) {
			return nil, fmt.Errorf("%s has the id %d and the model embeds %d; use the vocabulary that came with the weights", path, id, vocabulary)
		}
		t.sizes[id] = utf8.RuneCountInString(strings.TrimSuffix(piece, wordEnd))
	}
	for _, piece := range model.pieces[:min(len(model.pieces), commonMerges)] {
		if word, whole := strings.CutSuffix(piece, wordEnd); whole {
			t.functionWords[word] = true
		}
	}
	return t, nil
}

// commonMerges is how many of the first merges hold the function words. About 200 of them end a word.
const commonMerges = 500

func readBPE(path, merges string) (*bpe, error) {
	var file struct {
		Model struct {
			Vocab  map[string]int64
			Merges []mergeRule
		}
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if merges == "" {
		err = json.Unmarshal(data, &file)
	} else if err = json.Unmarshal(data, &file.Model.Vocab); err == nil {
		data, err = os.ReadFile(merges)
		for line := range strings.Lines(string(data)) {
			if rule := strings.Fields(line); len(rule) > 0 && !strings.HasPrefix(line, "#version") {
				file.Model.Merges = append(file.Model.Merges, rule)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	for _, mark := range []string{startMark, endMark} {
		if _, ok := file.Model.Vocab[mark]; !ok {
			return nil, errors.New("it is not CLIP's vocabulary, which has " + mark)
		}
	}
	return newBPE(file.Model.Vocab, file.Model.Merges)
}

func (t *clip) Split(caption string) (c Caption, err error) {
	prepare := func(text string) string { return lowerEach(compose(text)) }
	size := func(id int64) int { return t.sizes[id] }
	words := cutter{prepare: prepare, isFunction: t.isFunction, size: size, limit: t.length - 2}
	for start, end := range fields(caption, unicode.IsSpace) {
		field := Word{Start: start, End: end}
		for _, part := range clipFirstCut.FindAllString(prepare(caption[start:end]), -1) {
			for _, piece := range clipSecondCut.FindAllString(part, -1) {
				field.IDs = t.encode(field.IDs, piece)
			}
		}
		words.add(&c, caption, field)
		if c.Truncated {
			break
		}
	}
	return c, nil
}

func (t *clip) isFunction(word string) bool {
	bare := strings.Map(dropPunctuation, word)
	return bare == "" || t.functionWords[bare] || singleLetter(bare)
}

// Frame adds no padding: attention is causal, so nothing after the end mark can matter.
func (t *clip) Frame(words []Word) []int64 {
	ids := []int64{t.start}
	for _, w := range words {
		ids = append(ids, w.IDs...)
	}
	ids = ids[:min(len(ids), t.length-1)]
	return append(ids, t.end)
}
