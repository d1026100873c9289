package tokens

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// unknownPenalty is how far below the worst piece sentencepiece scores a character that has none.
const unknownPenalty = 10

// normalize applies the character map, always taking the longest rule that matches.
func (m *sentencePiece) normalize(text string) string {
	if m.characters == nil {
		return text
	}
	var out strings.Builder
	for rest := []byte(text); len(rest) > 0; {
		matches := m.characters.Trie.CommonPrefixSearch(rest)
		if len(matches) == 0 {
			r, size := utf8.DecodeRune(rest)
			out.WriteRune(r)
			rest = rest[size:]
			continue
		}
		replacement, _, _ := strings.Cut(m.characters.Normalized[matches[len(matches)-1]:], "\x00")
		out.WriteString(replacement)
		// The trie does not say how long a match is: it is the shortest prefix that still finds them all.
		size := 1
		for len(m.characters.Trie.CommonPrefixSearch(rest[:size])) < len(matches) {
			size++
		}
		rest = rest[size:]
	}
	return out.String()
}

// segment finds a word's likeliest pieces, by Viterbi. It continues from the score of the words before, and
// returns the new score: sentencepiece sums a whole sentence in float32, and its rounding decides ties.
func (m *sentencePiece) segment(word string, score float32) ([]int64, float32) {
	const unknown = -1
	type path struct {
		piece
		length int // of its last piece; 0 until the position is reached
	}
	best := make([]path, len(word)+1)
	best[0].score = score
	offer := func(start, length int, p piece) {
		p.score += best[start].score
		if end := &best[start+length]; end.length == 0 || p.score > end.score {
			*end = path{p, length}
		}
	}
	for start := range word {
		for length := 1; length <= min(m.longest, len(word)-start); length++ {
			if p, ok := m.pieces[word[start:start+length]]; ok {
				offer(start, length, p)
			}
		}
		_, size := utf8.DecodeRuneInString(word[start:])
		if _, ok := m.pieces[word[start:start+size]]; !ok {
			offer(start, size, piece{unknown, m.lowest - unknownPenalty})
		}
	}

	var ids []int64
	for end := len(word); end > 0; end -= best[end].length {
		if best[end].id != unknown {
			ids = append(ids, best[end].id)
			continue
		}
		for at := end - 1; at >= end-best[end].length; at-- {
			ids = append(ids, m.bytes[word[at]])
		}
	}
	slices.Reverse(ids)
	return ids, best[len(word)].score
}
