package rank

import (
	"math"

	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/audit/run"
)

// subset is some samples, weighted so that each of their classes has the same total, and all together 1.
// A weighted mean of a model's credit is then its balanced accuracy.
type subset struct {
	name            string
	samples, groups []int
	weights         []float64
	classes         int
}

// newSubset takes the samples whose weight is above 0.
func newSubset(name string, r *run.Run, weights []float64) subset {
	s, totals := subset{name: name}, map[string]float64{}
	for i, weight := range weights {
		if weight > 0 {
			s.samples = append(s.samples, i)
			s.groups = append(s.groups, r.Samples[i].Group)
			totals[r.Samples[i].Class] += weight
		}
	}
	s.classes = len(totals)
	for _, i := range s.samples {
		s.weights = append(s.weights, weights[i]/totals[r.Samples[i].Class]/float64(s.classes))
	}
	return s
}

// accuracies are rounded to nine decimals, so that the order of a sum cannot part two models that are equal.
func (s subset) accuracies(models []*model) []float64 {
	all := make([]float64, len(models))
	for k, m := range models {
		sum := 0.0
		for at, i := range s.samples {
			sum += s.weights[at] * float64(m.credit[i])
		}
		all[k] = math.Round(1e11*sum) / 1e9
	}
	return all
}

func (s subset) interval(m *model) metrics.Interval {
	credit := make([]float64, len(s.samples))
	for at, i := range s.samples {
		credit[at] = float64(m.credit[i])
	}
	ends := metrics.Wilson(metrics.WeightedClusteredMean(credit, s.weights, s.groups))
	return metrics.Interval{100 * ends[0], 100 * ends[1]}
}

func (s subset) gap(best, m *model) Gap {
	if m == best {
		return Gap{}
	}
	changes := make([]float64, len(s.samples))
	for at, i := range s.samples {
		changes[at] = float64(best.credit[i] - m.credit[i])
	}
	difference, ends := metrics.WeightedPairedDifference(changes, s.weights, s.groups)
	return Gap{100 * difference, metrics.Interval{100 * ends[0], 100 * ends[1]}}
}
