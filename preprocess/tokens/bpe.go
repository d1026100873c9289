package tokens

import (
	"cmp"
	"container/heap"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

const wordEnd = "</w>"

// bpe is a byte-level vocabulary in which the last piece of a word is marked.
type bpe struct {
	ids    map[string]int64
	bytes  [2][256]int64 // inside a word, and at its end
	merges map[[2]int64]merge
	pieces []string // what each merge makes, the commonest first
}

type merge struct {
	rank int
	into int64
}

// printable is the character that stands for a byte in a vocabulary: itself, unless that would not show.
var printable = func() (runes [256]rune) {
	spare := rune(256)
	for b := range runes {
		runes[b] = rune(b)
		if b <= ' ' || b >= 0x7F && b <= 0xA0 || b == 0xAD {
			runes[b] = spare
			spare++
		}
	}
	return runes
}()

// mergeRule is two pieces. tokenizer.json has them as a list or, in older files, with a space between.
type mergeRule []string

func (r *mergeRule) UnmarshalJSON(data []byte) error {
	var line string
	if json.Unmarshal(data, &line) != nil {
		return json.Unmarshal(data, (*[]string)(r))
	}
	*r = strings.Fields(line)
	return nil
}

func newBPE(ids map[string]int64, rules []mergeRule) (*bpe, error) {
	b := &bpe{ids: ids, merges: make(map[[2]int64]merge, len(rules))}
	var err error
	id := func(piece string) int64 {
		n, ok := ids[piece]
		if !ok && err == nil {
			err = fmt.Errorf("it lacks the piece %q", piece)
		}
		return n
	}
	for i, r := range printable {
		b.bytes[0][i] = id(string(r))
		b.bytes[1][i] = id(string(r) + wordEnd)
	}
	for rank, r := range rules {
		if len(r) != 2 {
			return nil, errors.New("a merge does not have two pieces")
		}
		pair := [2]int64{id(r[0]), id(r[1])}
		joined := r[0] + r[1]
		b.merges[pair] = merge{rank, id(joined)}
		b.pieces = append(b.pieces, joined)
	}
	return b, cmp.Or(err, b.checkComplete())
}

// checkComplete refuses a list of merges that was cut short. Such a list leaves a piece in the vocabulary that two
// others could be joined into, but that no merge makes.
func (b *bpe) checkComplete() error {
	made := make(map[int64]bool, len(b.merges))
	for _, m := range b.merges {
		made[m.into] = true
	}
	for piece, id := range b.ids {
		for at := 1; at < len(piece) && !made[id]; at++ {
			_, left := b.ids[piece[:at]]
			_, right := b.ids[piece[at:]]
			if left && right {
				return errors.New("some of its merges are missing")
			}
		}
	}
	return nil
}

// candidate is a merge of the piece at a place with the next.
type candidate struct {
	merge
	at int
}

// candidates is a heap: the lowest rank first and, of equals, the leftmost. sugarme's BPE takes equals in another
// order, which changes runs such as "!!!!!!".
type candidates []candidate

func (c candidates) Len() int      { return len(c) }
func (c candidates) Swap(a, b int) { c[a], c[b] = c[b], c[a] }
func (c candidates) Less(a, b int) bool {
	return c[a].rank < c[b].rank || c[a].rank == c[b].rank && c[a].at < c[b].at
}
func (c *candidates) Push(v any) { *c = append(*c, v.(candidate)) } //nolint:errcheck // only encode pushes
func (c *candidates) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}

// encode appends the ids of a word, which is not empty.
func (b *bpe) encode(dst []int64, word string) []int64 {
	const gone = -1
	type piece struct {
		id             int64
		previous, next int
	}
	pieces := make([]piece, len(word))
	for i := range pieces {
		pieces[i] = piece{b.bytes[0][word[i]], i - 1, i + 1}
	}
	pieces[len(word)-1].id = b.bytes[1][word[len(word)-1]]
	mergeAt := func(at int) (merge, bool) {
		if at < 0 || pieces[at].next == len(pieces) {
			return merge{}, false
		}
		m, ok := b.merges[[2]int64{pieces[at].id, pieces[pieces[at].next].id}]
		return m, ok
	}
	var queue candidates
	offer := func(at int) {
		if m, ok := mergeAt(at); ok {
			heap.Push(&queue, candidate{m, at})
		}
	}
	for at := range pieces {
		offer(at)
	}
	for len(queue) > 0 {
		c := queue[0]
		heap.Pop(&queue)
		if m, ok := mergeAt(c.at); !ok || m != c.merge { // an earlier merge has taken one of the two
			continue
		}
		left := &pieces[c.at]
		right := &pieces[left.next]
		left.id = c.into
		left.next = right.next
		right.id = gone
		if left.next < len(pieces) {
			pieces[left.next].previous = c.at
		}
		offer(left.previous)
		offer(c.at)
	}
	for at := 0; at < len(pieces); at = pieces[at].next {
		dst = append(dst, pieces[at].id)
	}
	return dst
}
