package run

import (
	"cmp"
	"maps"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/internal/figure"
)

// maxSlices is how many values of a column are shown apart. The rarer ones are pooled.
const maxSlices = 50

// Summarize labels the run's samples by its rule, and fills in the parts of its summary that follow from them.
func Summarize(r *Run) {
	s := &r.Summary
	s.Samples, s.Classes, s.Kinds = len(r.Samples), map[string]int{}, map[analyzers.Kind]int{}
	for _, kind := range analyzers.Kinds() {
		s.Kinds[kind] = 0
	}
	all := pointers(r)
	s.RepeatLabels = map[analyzers.Label]int{}
	for _, sample := range all {
		if sample.Kind == analyzers.Repeat {
			s.RepeatLabels[sample.Bias]++
		} else {
			sample.Bias = r.Label(sample, r.Info.Settings.Vote)
			sample.Kind = ""
			if sample.Bias == analyzers.MB {
				sample.Kind = sample.Scores.Kind()
			}
		}
		r.Measure(sample)
		s.Classes[sample.Class]++
		if sample.Kind != "" {
			s.Kinds[sample.Kind]++
		}
	}

	if !r.Info.taughtByModels() {
		r.Info.GoldModels = nil
	}
	s.Warnings = append(slices.DeleteFunc(slices.Clone(s.Warnings), isCaveat), Caveats(&r.Info)...)
	s.Detectors = DetectorsOf(all)
	s.Solvable = SolvableOf(r)
	s.Sweep = Sweep(r)
	s.Unavailable = slices.DeleteFunc(analyzers.Views(), func(view string) bool { return slices.Contains(r.Views(), view) })
	s.Shares = map[string]Shares{"bias": shares(all, bias)}
	for _, view := range r.Info.Settings.Views {
		s.Shares[view] = shares(all, func(sample *Sample) analyzers.Label { return r.Label(sample, view) })
	}
	s.Agreement = AgreementOf(r.Info.Settings.Views, len(all),
		func(i int) analyzers.Label { return all[i].Bias },
		func(i int, view string) analyzers.Label { return r.Label(all[i], view) })
	s.Breakdowns = map[string][]Slice{"class": breakdown(all, func(sample *Sample) string { return sample.Class })}
	for _, column := range r.Info.Settings.Reading.By {
		s.Breakdowns[BreakdownName(column)] = breakdown(all, func(sample *Sample) string { return sample.By[column] })
	}
}

// BreakdownName is a column's key in Summary.Breakdowns, where "class" is taken.
func BreakdownName(column string) string {
	if column == "class" {
		return "column class"
	}
	return column
}

func pointers(r *Run) []*Sample {
	all := make([]*Sample, len(r.Samples))
	for i := range all {
		all[i] = &r.Samples[i]
	}
	return all
}

func bias(s *Sample) analyzers.Label { return s.Bias }

func proportion(samples []*Sample, value func(*Sample) float64) (float64, metrics.Interval) {
	values, groups := make([]float64, len(samples)), make([]int, len(samples))
	for i, s := range samples {
		values[i], groups[i] = value(s), s.Group
	}
	return metrics.Proportion(values, groups)
}

func shares(samples []*Sample, label func(*Sample) analyzers.Label) Shares {
	labels, groups := make([]analyzers.Label, len(samples)), make([]int, len(samples))
	for i, s := range samples {
		labels[i], groups[i] = label(s), s.Group
	}
	out := Shares{}
	for _, l := range analyzers.Labels() {
		var share Share
		has := make([]float64, len(samples))
		for i := range has {
			if labels[i] == l {
				has[i] = 1
				share.Count++
			}
		}
		share.Share, share.Interval = metrics.Proportion(has, groups)
		out[l] = share
	}
	return out
}

// DetectorsOf measures the three detectors on some samples.
func DetectorsOf(samples []*Sample) Detectors {
	samples = slices.DeleteFunc(slices.Clone(samples), func(s *Sample) bool { return s.Kind == analyzers.Repeat })
	d := Detectors{N: len(samples)}
	byClass := split(samples, func(s *Sample) string { return s.Class })
	for _, members := range byClass {
		d.Majority = max(d.Majority, figure.Percent(len(members), len(samples)))
	}
	measure := func(correct func(*Sample) float64) Accuracy {
		p, interval := proportion(samples, correct)
		a := Accuracy{Accuracy: figure.Percent(p, 1), Interval: metrics.Interval{100 * interval[0], 100 * interval[1]}}
		for _, class := range slices.Sorted(maps.Keys(byClass)) {
			recall, _ := proportion(byClass[class], correct)
			a.Balanced += 100 * recall / float64(len(byClass))
		}
		a.Balanced = figure.Clean(a.Balanced)
		return a
	}
	d.Image = measure(func(s *Sample) float64 { return s.Scores.CorrectImage })
	d.Text = measure(func(s *Sample) float64 { return s.Scores.CorrectText })
	d.Joint = measure(func(s *Sample) float64 { return s.Scores.CorrectBoth })
	return d
}

func split(samples []*Sample, value func(*Sample) string) map[string][]*Sample {
	parts := map[string][]*Sample{}
	for _, s := range samples {
		parts[value(s)] = append(parts[value(s)], s)
	}
	return parts
}

func breakdown(samples []*Sample, value func(*Sample) string) (all []Slice) {
	parts := split(samples, value)
	values := slices.SortedFunc(maps.Keys(parts), func(a, b string) int { return cmp.Or(len(parts[b])-len(parts[a]), cmp.Compare(a, b)) })
	add := func(name string, members []*Sample) {
		all = append(all, Slice{Value: name, Samples: len(members), Shares: shares(members, bias), Detectors: DetectorsOf(members)})
	}
	var pooled []*Sample
	for i, v := range values {
		if i < maxSlices {
			add(v, parts[v])
		} else {
			pooled = append(pooled, parts[v]...)
		}
	}
	if pooled != nil {
		add("(all other values)", pooled)
	}
	return all
}

// AgreementOf compares each two views over n samples. reference says which of these are balanced, and which biased.
func AgreementOf(views []string, n int, reference func(i int) analyzers.Label, label func(i int, view string) analyzers.Label) []Agreement {
	all := []Agreement{}
	for a, first := range views {
		for _, second := range views[a+1:] {
			same, total := map[bool]int{}, map[bool]int{}
			for i := range n {
				balanced := reference(i) == analyzers.MB
				total[balanced]++
				if label(i, first) == label(i, second) {
					same[balanced]++
				}
			}
			all = append(all, Agreement{
				Views: [2]string{first, second}, All: percent(same[true]+same[false], n),
				Balanced: percent(same[true], total[true]), Biased: percent(same[false], total[false]),
			})
		}
	}
	return all
}

func percent(part, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	return new(figure.Percent(part, whole))
}

// SliceOf gives the shares and the detectors' accuracies of some of a run's samples.
func SliceOf(name string, samples []*Sample) Slice {
	return Slice{Value: name, Samples: len(samples), Shares: shares(samples, bias), Detectors: DetectorsOf(samples)}
}
