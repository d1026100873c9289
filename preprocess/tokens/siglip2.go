package tokens

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/modality-bias-eval/modbias/preprocess/script"
)

// Gemma's vocabulary lists these beside "<b>" and "\n", but transformers counts them among the model's own marks.
var gemmaMarks = []string{"<mask>", "<start_of_turn>", "<end_of_turn>"}

type siglip2 struct {
	*sentencePiece
	length int
	// verbatim holds the pieces that are taken from a caption before any merging, by first byte, the longest first.
	verbatim [256][]string
}

// OpenSigLIP2 reads Gemma's sentencepiece model, for a tower that embeds vocabulary ids at length positions. It gives
// the ids of transformers' Siglip2Tokenizer, except that a mark such as "<eos>" in a caption is text.
func OpenSigLIP2(path string, vocabulary, length int) (Tokenizer, error) {
	model, err := readSentencePiece(path, byteBPE, vocabulary)
	if err != nil {
		return nil, err
	}
	t := &siglip2{sentencePiece: model, length: length}
	slices.SortStableFunc(model.userDefined, func(a, b string) int { return len(b) - len(a) })
	for _, text := range model.userDefined {
		if !slices.Contains(gemmaMarks, text) {
			t.verbatim[text[0]] = append(t.verbatim[text[0]], text)
		}
	}
	return t, nil
}

// symbol is a piece, or a character that has none, with the bytes of the caption that it came from.
type symbol struct {
	text       string
	start, end int
}

func (t *siglip2) Split(caption string) (Caption, error) {
	var c Caption
	for _, word := range t.words(caption, t.symbols(caption)) {
		word.Function = t.isFunction(lowerEach(caption[word.Start:word.End]))
		c.add(word, t.length-1)
		if c.Truncated {
			break
		}
	}
	return c, nil
}

// symbols finds the verbatim pieces, and merges the characters between them. It stops once there are too many to fit.
func (t *siglip2) symbols(caption string) (done []symbol) {
	var characters []symbol
	finish := func() {
		done = append(done, t.merge(characters)...)
		characters = nil
	}
	for at := 0; at < len(caption) && len(done) < t.length && len(characters) < t.length*t.longest; {
		if text := t.verbatimAt(caption[at:]); text != "" {
			finish()
			done = append(done, symbol{text, at, at + len(text)})
			at += len(text)
			continue
		}
		r, size := utf8.DecodeRuneInString(caption[at:])
		// No piece reaches from a word into the space after it, so each word can be merged alone.
		if r == ' ' && characters != nil && characters[len(characters)-1].text != space {
			finish()
		}
		for _, lower := range lowerEach(string(r)) {
			text := strings.ReplaceAll(string(lower), " ", space)
			characters = append(characters, symbol{text, at, at + size})
		}
		at += size
	}
	finish()
	return done
}

func (t *siglip2) verbatimAt(rest string) string {
	for _, text := range t.verbatim[rest[0]] {
		if strings.HasPrefix(rest, text) {
			return text
		}
	}
	return ""
}

// merge joins neighbours into the best piece that any two of them make, until they make none.
func (t *siglip2) merge(symbols []symbol) []symbol {
	// joined[i] is what symbols i and i+1 would make. A merge changes only the two entries beside it.
	joined := make([]join, len(symbols))
	for i := range joined {
		joined[i] = t.joinAt(symbols, i)
	}
	for {
		best := 0
		for i, j := range joined {
			if j.goesBefore(joined[best]) {
				best = i
			}
		}
		if len(joined) == 0 || !joined[best].possible {
			return symbols
		}
		symbols[best].text += symbols[best+1].text
		symbols[best].end = symbols[best+1].end
		symbols = slices.Delete(symbols, best+1, best+2)
		joined = slices.Delete(joined, best+1, best+2)
		for i := max(best-1, 0); i <= best; i++ {
			joined[i] = t.joinAt(symbols, i)
		}
	}
}

// join is a merge of two neighbours, which have left and right characters.
type join struct {
	possible    bool
	score       float32
	left, right int
}

func (t *siglip2) joinAt(symbols []symbol, i int) join {
	if i+1 == len(symbols) {
		return join{}
	}
	left, right := symbols[i].text, symbols[i+1].text
	p, possible := t.pieces[left+right]
	return join{possible, p.score, utf8.RuneCountInString(left), utf8.RuneCountInString(right)}
}

// goesBefore orders merges of equal score as tokenizer.json does: the longer parts first. That decides runs such as "......".
func (j join) goesBefore(other join) bool {
	switch {
	case !j.possible || !other.possible:
		return j.possible
	case j.score != other.score:
		return j.score > other.score
	case j.left != other.left:
		return j.left > other.left
	}
	return j.right > other.right
}

// words gathers symbols into words. This tokenizer has ids for white space too: they go with the word that follows.
func (t *siglip2) words(caption string, symbols []symbol) (words []Word) {
	if symbols == nil {
		return nil
	}
	caption = caption[:symbols[len(symbols)-1].end]
	begins := wordStarts(caption)
	var waiting []int64
	for _, s := range symbols {
		waiting = append(waiting, t.ids(s.text)...)
		start, end := trimGaps(caption, s.start, s.end)
		if start == end {
			continue
		}
		if words == nil || begins[start] {
			words = append(words, Word{Start: start})
			delete(begins, start) // "İ" becomes two symbols, which both start here
		}
		last := &words[len(words)-1]
		last.IDs = append(last.IDs, waiting...)
		last.End = end
		waiting = nil
	}
	if words == nil {
		return []Word{{End: len(caption), IDs: waiting}}
	}
	last := &words[len(words)-1]
	last.IDs = append(last.IDs, waiting...)
	return words
}

func wordStarts(caption string) map[int]bool {
	starts := map[int]bool{}
	for start := range fields(caption, siglip2Gap) {
		starts[start] = true
	}
	for start := range script.Breaks(caption) {
		starts[start] = true
	}
	return starts
}

func siglip2Gap(r rune) bool { return unicode.IsSpace(r) || r == '▁' }

func trimGaps(caption string, start, end int) (int, int) {
	text := strings.TrimLeftFunc(caption[start:end], siglip2Gap)
	start = end - len(text)
	return start, start + len(strings.TrimRightFunc(text, siglip2Gap))
}

// ids spells a character that has no piece byte by byte.
func (t *siglip2) ids(text string) (ids []int64) {
	if p, ok := t.pieces[text]; ok {
		return []int64{p.id}
	}
	for _, b := range []byte(text) {
		ids = append(ids, t.bytes[b])
	}
	return ids
}

// Frame has no start mark. The tower attends to the padding that follows the end mark.
func (t *siglip2) Frame(words []Word) []int64 { return t.frame(words, t.length, t.pad) }
