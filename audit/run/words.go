package run

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/preprocess/script"
)

const (
	listedWords = 15
	// significant is the G statistic that chance passes for one word in 10,000.
	significant = 15.1
	// fewestGroups and lift keep out words that are rare, and words that are common everywhere.
	fewestGroups, lift = 3, 2
)

// markingWords finds, for each class, the words that are most over-represented in its UT samples against all
// other samples. A group counts once, so a caption that is repeated weighs no more than any other.
func markingWords(samples []*Sample) map[string][]Word {
	type side struct {
		groups int
		words  map[string]int
	}
	type unit struct {
		group int
		class string // empty unless UT
	}
	all, byClass, counted := side{words: map[string]int{}}, map[string]*side{}, map[unit]bool{}
	for _, s := range samples {
		u := unit{group: s.Group}
		sides := []*side{&all}
		if s.Bias == analyzers.UT {
			u.class = s.Class
			if byClass[s.Class] == nil {
				byClass[s.Class] = &side{words: map[string]int{}}
			}
			sides = append(sides, byClass[s.Class])
		}
		if counted[u] {
			continue
		}
		counted[u] = true
		words := DistinctWords(s.Text)
		for _, into := range sides {
			into.groups++
			for _, word := range words {
				into.words[word]++
			}
		}
	}

	found := map[string][]Word{}
	for class, in := range byClass {
		var words []Word
		others := all.groups - in.groups
		for word, n := range in.words {
			elsewhere := all.words[word] - n
			w := Word{
				Word: word, Count: n, Share: float64(n) / float64(in.groups), Elsewhere: float64(elsewhere) / float64(max(1, others)),
				G: 2 * (likelihood(n, in.groups) + likelihood(elsewhere, others) - likelihood(all.words[word], all.groups)),
			}
			if n >= fewestGroups && w.Share >= lift*w.Elsewhere && w.G >= significant {
				words = append(words, w)
			}
		}
		slices.SortFunc(words, func(a, b Word) int { return cmp.Or(cmp.Compare(b.G, a.G), cmp.Compare(a.Word, b.Word)) })
		if len(words) > 0 {
			found[class] = words[:min(len(words), listedWords)]
		}
	}
	return found
}

// likelihood is the log-likelihood of k in n at the rate k/n.
func likelihood(k, n int) (sum float64) {
	for _, count := range []int{k, n - k} {
		if count > 0 {
			sum += float64(count) * math.Log(float64(count)/float64(n))
		}
	}
	return sum
}

// DistinctWords lists the words of a caption, in lower case and each once.
func DistinctWords(text string) []string {
	words := script.Words(strings.NewReplacer("'", "", "’", "").Replace(text), "")
	slices.Sort(words)
	return slices.Compact(words)
}
