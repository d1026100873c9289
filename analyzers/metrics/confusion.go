// Package metrics measures labels against gold, and says how sure a figure is.
package metrics

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/modality-bias-eval/modbias/analyzers"
)

// Confusion counts samples by gold label, then by given label, both in the order UI, MB, UT.
// Every ratio of it is 0 where its denominator is empty.
type Confusion [3][3]int

// Add counts one sample.
func (c *Confusion) Add(gold, given analyzers.Label) { c[gold.Index()][given.Index()]++ }

// Total is the number of samples.
func (c Confusion) Total() int { return c.gold(0) + c.gold(1) + c.gold(2) }

func (c Confusion) gold(k int) int  { return c[k][0] + c[k][1] + c[k][2] }
func (c Confusion) given(k int) int { return c[0][k] + c[1][k] + c[2][k] }

func ratio(a, b int) float64 {
	if b == 0 {
		return 0
	}
	return float64(a) / float64(b)
}

// Accuracy is in percent.
func (c Confusion) Accuracy() float64 { return 100 * ratio(c[0][0]+c[1][1]+c[2][2], c.Total()) }

// MacroF1 is in percent, and always a mean over all three labels.
func (c Confusion) MacroF1() float64 {
	sum := 0.0
	for k := range c {
		sum += ratio(2*c[k][k], c.gold(k)+c.given(k))
	}
	return 100 * sum / 3
}

// Share is the fraction of samples that were given a label.
func (c Confusion) Share(l analyzers.Label) float64 { return ratio(c.given(l.Index()), c.Total()) }

// Agreement is the percentage of the samples given a label that have it in gold too.
func (c Confusion) Agreement(l analyzers.Label) float64 {
	return 100 * ratio(c[l.Index()][l.Index()], c.given(l.Index()))
}

const resamples = 2000

// Bootstrap gives 95% percentile intervals of accuracy and macro-F1, from resampling the samples.
func (c Confusion) Bootstrap(rng *rand.Rand) (accuracy, macroF1 Interval) {
	accuracies, scores := make([]float64, resamples), make([]float64, resamples)
	for r := range resamples {
		drawn := c.resample(rng)
		accuracies[r], scores[r] = drawn.Accuracy(), drawn.MacroF1()
	}
	middle := func(x []float64) Interval {
		slices.Sort(x)
		return Interval{stat.Quantile(0.025, stat.Empirical, x, nil), stat.Quantile(0.975, stat.Empirical, x, nil)}
	}
	return middle(accuracies), middle(scores)
}

// resample draws the nine counts as a multinomial, so its cost does not grow with the samples.
func (c Confusion) resample(rng *rand.Rand) (drawn Confusion) {
	toDraw, left := c.Total(), c.Total()
	for cell := range 9 {
		count, n := c[cell/3][cell%3], 0
		if count == left {
			n = toDraw
		} else if count > 0 && toDraw > 0 {
			n = int(distuv.Binomial{N: float64(toDraw), P: ratio(count, left), Src: rng}.Rand())
		}
		drawn[cell/3][cell%3], toDraw, left = n, toDraw-n, left-count
	}
	return drawn
}
