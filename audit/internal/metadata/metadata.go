// Package metadata asks how far a class can be told without looking at the image or reading the caption.
// The views do not measure these fields, so a shortcut among them may show in no sample's label.
package metadata

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/detect"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

var formats = []string{"jpeg", "png", "gif", "webp", "bmp", "tiff", "avif"}

var fields = []struct {
	name string
	of   func(*dataset.Sample) int
}{
	{"image width", func(s *dataset.Sample) int { return s.Image.Width }},
	{"image height", func(s *dataset.Sample) int { return s.Image.Height }},
	{"image format", func(s *dataset.Sample) int { return slices.Index(formats, s.Image.Format) }},
	{"file size", func(s *dataset.Sample) int { return s.Image.Bytes }},
	{"caption length", func(s *dataset.Sample) int { return utf8.RuneCountInString(s.Text) }},
	{"id length", func(s *dataset.Sample) int { return utf8.RuneCountInString(s.ID) }}, // last, as it may be left out
}

// Baseline fits shallow decision trees on the plan's first split: one on all fields, and one on each alone.
// Without ownIDs the ids are row numbers, whose length says nothing. It returns nil if only repeats are labelled,
// or if nothing is fitted.
func Baseline(ctx context.Context, p *plan.Plan, ownIDs bool) (*run.Metadata, error) {
	scored := slices.DeleteFunc(slices.Clone(p.Label), func(row int) bool {
		_, forced := p.Forced[row]
		return forced || p.Places[row].Folds[0] == detect.NoFold
	})
	if len(scored) == 0 || p.Borrows() {
		return nil, nil
	}
	all := usable(ownIDs)
	choices := append([][]int{all}, slices.Collect(slices.Chunk(all, 1))...)
	results := make([]*run.Metadata, len(choices))
	err := parallel.For(ctx, len(choices), func(k int) error {
		results[k] = assess(p, scored, fit(p, choices[k]))
		return nil
	})
	if err != nil {
		return nil, err
	}
	m := results[0]
	m.Fields = map[string]float64{}
	for k, field := range all {
		m.Fields[fields[field].name] = results[k+1].Balanced
	}
	return m, nil
}

func values(s *dataset.Sample) []float64 {
	v := make([]float64, len(fields))
	for i, field := range fields {
		v[i] = float64(field.of(s))
	}
	return v
}

func fit(p *plan.Plan, chosen []int) (trees [detect.Folds]*node) {
	for fold := range trees {
		var examples []example
		counts := make([]float64, len(p.Classes))
		for _, i := range p.Fit {
			row := p.Rows[i]
			if p.Places[i].Folds[0] != fold {
				examples = append(examples, example{values: values(p.Samples[i]), class: row.Class})
				counts[row.Class]++
			}
		}
		for i := range examples {
			examples[i].weight = 1 / counts[examples[i].class]
		}
		trees[fold] = grow(examples, chosen, len(p.Classes), 0)
	}
	return trees
}

func assess(p *plan.Plan, rows []int, trees [detect.Folds]*node) *run.Metadata {
	correct, groups := make([]float64, len(rows)), make([]int, len(rows))
	actual, named, hit := make([]float64, len(p.Classes)), make([]float64, len(p.Classes)), make([]float64, len(p.Classes))
	for k, i := range rows {
		row := p.Rows[i]
		guess := trees[p.Places[i].Folds[0]].predict(values(p.Samples[i]))
		groups[k] = p.ShownGroup[i]
		actual[row.Class]++
		named[guess]++
		if guess == row.Class {
			hit[guess]++
			correct[k] = 1
		}
	}
	share, interval := metrics.Proportion(correct, groups)
	m := &run.Metadata{Classes: map[string]run.Recognition{}}
	m.Accuracy = run.Accuracy{Accuracy: figure.Percent(share, 1), Interval: metrics.Interval{100 * interval[0], 100 * interval[1]}}
	for c, class := range p.Classes {
		if actual[c] > 0 {
			m.Classes[class] = run.Recognition{Precision: figure.Percent(hit[c], named[c]), Recall: figure.Percent(hit[c], actual[c])}
			m.Balanced += m.Classes[class].Recall
		}
	}
	m.Balanced = figure.Clean(m.Balanced / float64(len(m.Classes)))
	return m
}

const (
	givenAway = 90 // percent of precision and of recall
	margin    = 10 // points of balanced accuracy over chance
)

// Warnings says when metadata tells the class. m may be nil.
func Warnings(m *run.Metadata) (warnings []string) {
	if m == nil || len(m.Classes) < 2 {
		return nil
	}

	chance := 100 / float64(len(m.Classes))
	if m.Balanced >= chance+margin && m.Interval[0] > chance {
		best := slices.MaxFunc(slices.Sorted(maps.Keys(m.Fields)), func(a, b string) int { return cmp.Compare(m.Fields[a], m.Fields[b]) })
		warnings = append(warnings, fmt.Sprintf("metadata alone tells the class with a balanced accuracy of %s%% where chance is %s%%, most of all by %s; "+
			"the views do not measure this, so MB does not mean clean",
			figure.Rough(m.Balanced), figure.Rough(chance), best))
	}
	for _, class := range slices.Sorted(maps.Keys(m.Classes)) {
		if r := m.Classes[class]; min(r.Precision, r.Recall) >= givenAway && m.Balanced >= chance+margin {
			warnings = append(warnings, fmt.Sprintf("metadata alone gives the class %s away (precision %s%%, recall %s%%)",
				safe.Short(class), figure.Rough(r.Precision), figure.Rough(r.Recall)))
		}
	}
	return warnings
}
