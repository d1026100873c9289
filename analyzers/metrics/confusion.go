// Package metrics measures labels against gold, and says how sure a figure is.
package metrics

import (
	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/internal/figure"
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
func (c Confusion) Accuracy() float64 { return figure.Percent(c[0][0]+c[1][1]+c[2][2], c.Total()) }

// MacroF1 is in percent, and always a mean over all three labels.
func (c Confusion) MacroF1() float64 { return meanF1(c) }

func meanF1[T int | float64](counts [3][3]T) float64 {
	sum := 0.0
	for label := range counts {
		var inGold, given T
		for other := range counts {
			inGold += counts[label][other]
			given += counts[other][label]
		}
		if inGold+given > 0 {
			sum += float64(2*counts[label][label]) / float64(inGold+given)
		}
	}
	return figure.Percent(sum, 3)
}

// Share is the fraction of samples that were given a label.
func (c Confusion) Share(l analyzers.Label) float64 { return ratio(c.given(l.Index()), c.Total()) }

// Agreement is the percentage of the samples given a label that have it in gold too.
func (c Confusion) Agreement(l analyzers.Label) float64 {
	return figure.Percent(c[l.Index()][l.Index()], c.given(l.Index()))
}

// Kappa is Cohen's kappa: how far the two labellings agree beyond what their shares alone would give. It is 1 for full
// agreement and 0 for that of chance. It is undefined if both give every sample one and the same label.
func (c Confusion) Kappa() (kappa float64, defined bool) {
	var observed, expected float64
	for label := range c {
		observed += ratio(c[label][label], c.Total())
		expected += ratio(c.gold(label), c.Total()) * ratio(c.given(label), c.Total())
	}
	if c.Total() == 0 || expected == 1 {
		return 0, false
	}
	return figure.Clean((observed - expected) / (1 - expected)), true
}
