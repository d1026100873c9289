package filter

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/seeded"
)

// selection is some of a run's samples.
type selection struct {
	samples []*run.Sample
	weights []float64 // nil if all count alike
}

func everySample(r *run.Run) (all selection) {
	for i := range r.Samples {
		all.samples = append(all.samples, &r.Samples[i])
	}
	return all
}

func (s selection) weight(i int) float64 {
	if s.weights == nil {
		return 1
	}
	return s.weights[i]
}

// at gives the samples at some places.
func (s selection) at(places []int) (part selection) {
	for _, i := range places {
		part.samples = append(part.samples, s.samples[i])
		if s.weights != nil {
			part.weights = append(part.weights, s.weights[i])
		}
	}
	return part
}

func (s selection) places() []int {
	places := make([]int, len(s.samples))
	for i := range places {
		places[i] = i
	}
	return places
}

func (s selection) where(wanted func(*run.Sample) bool) selection {
	return s.at(slices.DeleteFunc(s.places(), func(i int) bool { return !wanted(s.samples[i]) }))
}

func notRepeat(s *run.Sample) bool { return s.Kind != analyzers.Repeat }

// inRowOrder is the order of the manifests.
func (s selection) inRowOrder() selection {
	places := s.places()
	slices.SortFunc(places, func(a, b int) int { return s.samples[a].Row - s.samples[b].Row })
	return s.at(places)
}

// shuffled is a seeded order that follows from the samples' content, and so owes nothing to that of the manifests.
// Ids may be row numbers, so they only part samples that are otherwise the same.
func (s selection) shuffled(seed int64, purpose string) selection {
	places := s.places()
	byContent, byID := make([]uint64, len(places)), make([]uint64, len(places))
	for i, sample := range s.samples {
		byContent[i] = seeded.Draw(seed, purpose, content(sample))
		byID[i] = seeded.Draw(seed, purpose, sample.ID)
	}
	slices.SortFunc(places, func(a, b int) int {
		return cmp.Or(cmp.Compare(byContent[a], byContent[b]), cmp.Compare(byID[a], byID[b]))
	})
	return s.at(places)
}

// content falls back on the id where a run from predictions knows neither image nor caption.
func content(s *run.Sample) string {
	if s.ImageHash == "" && s.Text == "" {
		return s.ID
	}
	return strings.Join([]string{s.ImageHash, s.Text, s.Class}, "\x00")
}

// byClass gives each class's total weight.
func (s selection) byClass() map[string]float64 {
	totals := map[string]float64{}
	for i, sample := range s.samples {
		totals[sample.Class] += s.weight(i)
	}
	return totals
}

// evened scales the weights so that every class has the same total, and their mean is 1.
func (s selection) evened() selection {
	totals := s.byClass()
	each := float64(len(s.samples)) / float64(len(totals))
	evened := selection{samples: s.samples}
	for i, sample := range s.samples {
		evened.weights = append(evened.weights, s.weight(i)*each/totals[sample.Class])
	}
	return evened
}

// percent is the weighted mean of a value between 0 and 1, with an interval that allows for groups and weights.
func (s selection) percent(value func(*run.Sample) float64) (float64, metrics.Interval) {
	var values, weights []float64
	var groups []int
	for i, sample := range s.samples {
		values = append(values, value(sample))
		weights = append(weights, s.weight(i))
		groups = append(groups, sample.Group)
	}
	mean, independent := metrics.WeightedClusteredMean(values, weights, groups)
	ends := metrics.Wilson(mean, independent)
	return figure.Percent(mean, 1), metrics.Interval{100 * ends[0], 100 * ends[1]}
}

func (s selection) accuracy(correct func(*run.Sample) float64) (a run.Accuracy) {
	a.Accuracy, a.Interval = s.percent(correct)
	a.Balanced, _ = s.evened().percent(correct)
	return a
}

func correctImage(s *run.Sample) float64 { return s.Scores.CorrectImage }
func correctText(s *run.Sample) float64  { return s.Scores.CorrectText }
func correctBoth(s *run.Sample) float64  { return s.Scores.CorrectBoth }

// detectors measures the three detectors whose scores the samples have.
func (s selection) detectors() run.Detectors {
	d := run.DetectorsOf(s.samples)
	if s.weights == nil || d.N == 0 {
		return d
	}
	s = s.where(notRepeat)
	totals := s.byClass()
	commonest := slices.MaxFunc(slices.Sorted(maps.Keys(totals)), func(a, b string) int { return cmp.Compare(totals[a], totals[b]) })
	d.Majority, _ = s.percent(inClass(commonest))
	d.Image = s.accuracy(correctImage)
	d.Text = s.accuracy(correctText)
	d.Joint = s.accuracy(correctBoth)
	return d
}

func inClass(class string) func(*run.Sample) float64 {
	return func(s *run.Sample) float64 {
		if s.Class == class {
			return 1
		}
		return 0
	}
}
