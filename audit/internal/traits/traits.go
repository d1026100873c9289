// Package traits says how the samples that share a look differ from ordinary ones. It says only what can be measured,
// since a model that is asked to describe a quiet cue is mostly wrong.
package traits

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/audit/internal/picture"
	"github.com/modality-bias-eval/modbias/audit/run"
)

const (
	// A look's pictures are compared with ordinary ones, this many of each.
	lookPictures, ordinaryPictures = 32, 96
	captions                       = 2000
	// A trait is named if a picture of the look has more of it than an ordinary one this often, or less.
	telling = 0.82
	// With fewer pictures than this on either side, chance alone would pass that test.
	fewest = 10
	// A reader takes in no more traits or words than this.
	most = 3
)

// Ordinary is what the samples without a look are like.
type Ordinary struct {
	pictures []measured
	words    wordCounts
}

// NewOrdinary measures some of a run's samples.
func NewOrdinary(r *run.Run) *Ordinary {
	samples := picture.Ordinary(r, captions)
	return &Ordinary{measureAll(samples[:min(len(samples), ordinaryPictures)]), countWords(samples)}
}

// PictureTraits words the plainest differences, as in "blurred, darker". It is empty if there is none.
func (o *Ordinary) PictureTraits(samples []*run.Sample) string {
	traits := differences(measureAll(picture.Draw(samples, lookPictures)), o.pictures)
	return strings.Join(traits[:min(len(traits), most)], ", ")
}

// differences lists them all, the plainest first.
func differences(look, ordinary []measured) (traits []string) {
	if min(len(look), len(ordinary)) < fewest {
		return nil
	}
	if place := markPlace(look, ordinary); place != "" {
		traits = append(traits, "the same mark "+place)
	}
	plainness := map[string]float64{}
	for k, m := range measures {
		above := shareAbove(look, ordinary, k)
		if above >= telling {
			plainness[m.more] = above
		} else if 1-above >= telling && m.less != "" {
			plainness[m.less] = 1 - above
		}
	}
	return append(traits, highestFirst(plainness)...)
}

// shareAbove is the share of all pairs in which the first picture has more of a measure. A tie counts half.
func shareAbove(first, second []measured, k int) float64 {
	sum := 0
	for _, a := range first {
		for _, b := range second {
			sum += 1 + cmp.Compare(a.values[k], b.values[k])
		}
	}
	return float64(sum) / float64(2*len(first)*len(second))
}

func highestFirst(scores map[string]float64) []string {
	return slices.SortedFunc(maps.Keys(scores), func(a, b string) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
}

// CaptionWords names the words that go with a look, which often say what its pictures show. It is empty if none does.
func (o *Ordinary) CaptionWords(samples []*run.Sample) string {
	words := countWords(picture.Draw(samples, captions)).commonerThan(o.words)
	if words == nil {
		return ""
	}
	return `some captions say "` + strings.Join(words[:min(len(words), most)], `", "`) + `"`
}

// wordCounts counts the captions that have each word.
type wordCounts struct {
	with map[string]float64
	all  float64
}

func countWords(samples []*run.Sample) wordCounts {
	c := wordCounts{map[string]float64{}, float64(len(samples))}
	for _, s := range samples {
		for _, word := range run.DistinctWords(s.Text) {
			c.with[word]++
		}
	}
	return c
}

// commonerThan lists the words that are several times commoner here, beyond chance, the surest first.
func (c wordCounts) commonerThan(other wordCounts) []string {
	// A word such as "this", which many ordinary captions have, says nothing of what a picture shows.
	const leastLift, leastG, everyday = 4, 12, 0.01
	surprise := map[string]float64{}
	for word, here := range c.with {
		there := other.with[word]
		if there > everyday*other.all || here*other.all < leastLift*there*c.all {
			continue
		}
		rate := (here + there) / (c.all + other.all)
		g := 2 * here * math.Log(here/(rate*c.all))
		if there > 0 {
			g += 2 * there * math.Log(there/(rate*other.all))
		}
		if g >= leastG && here >= 5 {
			surprise[word] = g
		}
	}
	return highestFirst(surprise)
}
