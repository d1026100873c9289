// Package words tells a caption's class by its words alone: TF-IDF and logistic regression, with scikit-learn's
// defaults. It shares no encoder with the run's detectors, and so can check a split that they have chosen.
package words

import (
	"context"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modality-bias-eval/modbias/audit/internal/logistic"
	"github.com/modality-bias-eval/modbias/internal/script"
)

var letters = regexp.MustCompile(`[\pL\pN\pM_]+`)

// split leaves out words of one letter. scikit-learn would take a whole sentence of a script without spaces for one
// word; here it is parted, and one of its characters can be a word.
func split(caption string) []string {
	return slices.DeleteFunc(letters.FindAllString(strings.ToLower(script.Spaced(caption)), -1), func(word string) bool {
		first, size := utf8.DecodeRuneInString(word)
		return size == len(word) && !script.Unspaced(first)
	})
}

// Caption is the number of times that a caption has each of its words.
type Caption []count

type count struct {
	word  string
	times float64
}

// Read counts a caption's words.
func Read(text string) (c Caption) {
	times := map[string]float64{}
	for _, w := range split(text) {
		times[w]++
	}
	for _, w := range slices.Sorted(maps.Keys(times)) {
		c = append(c, count{w, times[w]})
	}
	return c
}

// Example is a caption to learn from.
type Example struct {
	Caption Caption
	Class   int
	Weight  float64
}

// Detector is what was learned.
type Detector struct {
	feature map[string]int
	rarity  []float64 // the inverse document frequency, by feature
	model   *logistic.Model
}

// Fit learns from examples whose classes are numbered from 0.
func Fit(ctx context.Context, examples []Example, classes int) (*Detector, error) {
	d := &Detector{feature: map[string]int{}}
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

	rows := make([]logistic.Example, len(examples))
	for i, e := range examples {
		rows[i] = logistic.Example{Terms: d.terms(e.Caption), Class: e.Class, Weight: e.Weight}
	}
	var err error
	d.model, err = logistic.Fit(ctx, rows, len(d.rarity), classes, logistic.Converge)
	return d, err
}

// terms is a caption's TF-IDF vector, of length 1.
func (d *Detector) terms(caption Caption) (terms []logistic.Term) {
	length := 0.0
	for _, c := range caption {
		if feature, known := d.feature[c.word]; known {
			value := c.times * d.rarity[feature]
			terms = append(terms, logistic.Term{Feature: feature, Value: value})
			length = math.Hypot(length, value)
		}
	}
	for k := range terms {
		terms[k].Value /= length
	}
	return terms
}

// LogProbabilities gives the logarithm of each class's probability.
func (d *Detector) LogProbabilities(caption Caption) []float64 {
	return d.model.LogProbabilities(d.terms(caption))
}
