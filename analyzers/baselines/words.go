// Package baselines holds the detectors that share no encoder with a run's own, and so can check them: TF-IDF with
// logistic regression at scikit-learn's defaults, and a decision tree on sizes and lengths.
package baselines

import (
	"context"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/modality-bias-eval/modbias/preprocess/script"
)

// split leaves out words of one letter. scikit-learn would take a whole sentence of a script without spaces for one
// word; here it is parted, and one of its characters can be a word.
func split(caption string) []string {
	return slices.DeleteFunc(script.Words(caption, "_"), func(word string) bool {
		first, size := utf8.DecodeRuneInString(word)
		return size == len(word) && !script.Unspaced(first)
	})
}

// WordCounts is the number of times that a caption has each of its words.
type WordCounts []count

type count struct {
	word  string
	times float64
}

// CountWords counts a caption's words.
func CountWords(text string) (c WordCounts) {
	times := map[string]float64{}
	for _, w := range split(text) {
		times[w]++
	}
	for _, w := range slices.Sorted(maps.Keys(times)) {
		c = append(c, count{w, times[w]})
	}
	return c
}

// WordsExample is a caption to learn from.
type WordsExample struct {
	Caption WordCounts
	Class   int
	Weight  float64
}

// Words is what was learned.
type Words struct {
	feature map[string]int
	rarity  []float64 // the inverse document frequency, by feature
	model   *Logistic
}

// FitWords learns from examples whose classes are numbered from 0.
func FitWords(ctx context.Context, examples []WordsExample, classes int) (*Words, error) {
	d := &Words{feature: map[string]int{}}
	var captions []float64 // that have each word
	for _, e := range examples {
		for _, c := range e.Caption {
			if _, known := d.feature[c.word]; !known {
				d.feature[c.word] = len(captions)
				captions = append(captions, 0)
			}
			captions[d.feature[c.word]]++
		}
	}
	for _, n := range captions {
		d.rarity = append(d.rarity, 1+math.Log(float64(1+len(examples))/(1+n)))
	}

	rows := make([]Example, len(examples))
	for i, e := range examples {
		rows[i] = Example{Terms: d.terms(e.Caption), Class: e.Class, Weight: e.Weight}
	}
	var err error
	d.model, err = FitLogistic(ctx, rows, len(d.rarity), classes, Converge)
	return d, err
}

// terms is a caption's TF-IDF vector, of length 1.
func (d *Words) terms(caption WordCounts) (terms []Term) {
	length := 0.0
	for _, c := range caption {
		if feature, known := d.feature[c.word]; known {
			value := c.times * d.rarity[feature]
			terms = append(terms, Term{Feature: feature, Value: value})
			length = math.Hypot(length, value)
		}
	}
	for k := range terms {
		terms[k].Value /= length
	}
	return terms
}

// LogProbabilities gives the logarithm of each class's probability.
func (d *Words) LogProbabilities(caption WordCounts) []float64 {
	return d.model.LogProbabilities(d.terms(caption))
}
