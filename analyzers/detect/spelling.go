package detect

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/modality-bias-eval/modbias/analyzers/phrases"
	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// This file embeds a text by its spelling, with no model: TF-IDF of character n-grams, reduced by a truncated SVD.
// It reads all of a text in any language, and keeps the capitals and marks that a model's tokenizer drops.

const (
	mostNGrams    = 1 << 14 // the commonest. Rarer ones hardly reach the top components.
	spellingTexts = 4000    // the most that the vocabulary and the components are fitted on
	powerSteps    = 3       // of the randomised SVD (Halko, Martinsson and Tropp, 2011)
)

// Speller embeds texts. It is plain data, and its zero value gives empty vectors.
type Speller struct {
	NGrams map[uint64]int32 // each one's place in what follows
	IDF    []float32
	Axes   linalg.Matrix // a row for each n-gram, and a column for each component
}

// term is an n-gram's weight in one text.
type term struct {
	ngram  int32
	weight float32
}

func fitSpeller(ctx context.Context, samples []Sample) (s Speller, err error) {
	var texts []string
	for _, i := range evenlySpaced(len(samples), spellingTexts) {
		texts = append(texts, samples[i].Caption)
	}
	s.fitVocabulary(texts)
	rows := make([][]term, len(texts))
	for i, text := range texts {
		rows[i] = s.terms(text)
	}

	rng := rand.New(rand.NewPCG(1, 1))
	s.Axes = linalg.NewMatrix(len(s.IDF), most)
	for i := range s.Axes.Data {
		s.Axes.Data[i] = rng.Float32() - 0.5
	}
	for step := 0; step < powerSteps && err == nil; step++ {
		err = cmp.Or(s.refine(rows), ctx.Err())
	}
	return s, err
}

// fitVocabulary takes the commonest of the n-grams that two texts or more have.
func (s *Speller) fitVocabulary(texts []string) {
	holders := map[uint64]int{}
	for _, text := range texts {
		for _, ngram := range slices.Compact(slices.Sorted(phrases.NGrams(text))) {
			holders[ngram]++
		}
	}
	maps.DeleteFunc(holders, func(_ uint64, n int) bool { return n < 2 })
	common := slices.SortedFunc(maps.Keys(holders), func(a, b uint64) int { return cmp.Or(holders[b]-holders[a], cmp.Compare(a, b)) })
	s.NGrams = map[uint64]int32{}
	for place, ngram := range common[:min(len(common), mostNGrams)] {
		s.NGrams[ngram] = int32(place)
		s.IDF = append(s.IDF, float32(1+math.Log(float64(1+len(texts))/float64(1+holders[ngram]))))
	}
}

// terms is a text's TF-IDF, with logarithmic counts and a length of 1.
func (s *Speller) terms(text string) (terms []term) {
	var places []int32
	for ngram := range phrases.NGrams(text) {
		if place, known := s.NGrams[ngram]; known {
			places = append(places, place)
		}
	}
	slices.Sort(places)
	squares := 0.0
	for len(places) > 0 {
		count, _ := slices.BinarySearch(places, places[0]+1)
		weight := (1 + math.Log(float64(count))) * float64(s.IDF[places[0]])
		terms = append(terms, term{places[0], float32(weight)})
		squares += weight * weight
		places = places[count:]
	}
	for k := range terms {
		terms[k].weight /= float32(math.Sqrt(squares))
	}
	return terms
}

// refine multiplies the axes by the texts and back, which turns them toward the top components.
func (s *Speller) refine(rows [][]term) error {
	coordinates := linalg.NewMatrix(len(rows), s.Axes.Cols)
	for i, terms := range rows {
		copy(coordinates.Row(i), s.project(terms))
	}
	coordinates, err := orthonormal(coordinates)
	if err != nil {
		return err
	}
	axes := linalg.NewMatrix(len(s.IDF), coordinates.Cols)
	for i, terms := range rows {
		for _, t := range terms {
			axpy(axes.Row(int(t.ngram)), t.weight, coordinates.Row(i))
		}
	}
	s.Axes, err = orthonormal(axes)
	return err
}

// orthonormal gives columns of length 1, at right angles to each other, that span what those of x do.
func orthonormal(x linalg.Matrix) (linalg.Matrix, error) {
	if len(x.Data) == 0 {
		return x, nil
	}
	c, err := FitComponents(x)
	for k, scatter := range c.Scatter {
		blas32.Scal(float32(1/math.Sqrt(scatter)), blas32.Vector{N: x.Cols, Inc: 1, Data: c.Axes.Row(k)})
	}
	if err != nil {
		return x, err
	}
	return c.Project(x), nil
}

func (s *Speller) project(terms []term) []float32 {
	vector := make([]float32, s.Axes.Cols)
	for _, t := range terms {
		axpy(vector, t.weight, s.Axes.Row(int(t.ngram)))
	}
	return vector
}

// axpy is linalg.AddScaled in gonum's assembly.
func axpy(sum []float32, scale float32, v []float32) {
	blas32.Implementation().Saxpy(len(v), scale, v, 1, sum, 1)
}

// spell gives each sample its spelling.
func (s *Speller) spell(samples []Sample) {
	for i := range samples {
		samples[i].Vectors[Spelling] = s.project(s.terms(samples[i].Caption))
	}
}
