package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/baselines"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// metadataBaseline asks how far sizes and lengths tell the class: all of them together, and each alone. It returns
// nil if only repeats are labelled, or if nothing is fitted.
func metadataBaseline(ctx context.Context, p *plan.Plan) (*run.Metadata, error) {
	scored := slices.DeleteFunc(slices.Clone(p.Label), func(row int) bool {
		_, forced := p.Forced[row]
		return forced || p.Places[row].Folds[0] == detect.NoFold
	})
	if len(scored) == 0 || p.Borrows() {
		return nil, nil
	}
	_, ownIDs := p.Data.Sources[0].Columns["id"]
	all := baselines.MetadataFields(ownIDs)
	choices := append([][]string{all}, slices.Collect(slices.Chunk(all, 1))...)
	results := make([]*run.Metadata, len(choices))
	err := parallel.For(ctx, len(choices), func(k int) error {
		results[k] = assessMetadata(p, scored, crossFitMetadata(p, choices[k]))
		return nil
	})
	if err != nil {
		return nil, err
	}
	m := results[0]
	m.Fields = map[string]float64{}
	for k, field := range all {
		m.Fields[field] = results[k+1].Balanced
	}
	return m, nil
}

// crossFitMetadata grows a tree without each fold of the first split. All classes count the same.
func crossFitMetadata(p *plan.Plan, fields []string) (trees [detect.Folds]func(*dataset.Sample) int) {
	for fold := range trees {
		var examples []baselines.MetadataExample
		counts := make([]float64, len(p.Classes))
		for _, i := range p.Fit {
			if class := p.Rows[i].Class; p.Places[i].Folds[0] != fold {
				examples = append(examples, baselines.MetadataExample{Sample: p.Samples[i], Class: class})
				counts[class]++
			}
		}
		for i := range examples {
			examples[i].Weight = 1 / counts[examples[i].Class]
		}
		trees[fold] = baselines.FitMetadata(examples, len(p.Classes), fields)
	}
	return trees
}

func assessMetadata(p *plan.Plan, rows []int, trees [detect.Folds]func(*dataset.Sample) int) *run.Metadata {
	correct, groups := make([]float64, len(rows)), make([]int, len(rows))
	actual, named, hit := make([]float64, len(p.Classes)), make([]float64, len(p.Classes)), make([]float64, len(p.Classes))
	for k, i := range rows {
		row := p.Rows[i]
		guess := trees[p.Places[i].Folds[0]](p.Samples[i])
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
	notable   = 10 // points of balanced accuracy over chance
)

// warnOfMetadata says when metadata tells the class. m may be nil.
func warnOfMetadata(m *run.Metadata) (warnings []string) {
	if m == nil || len(m.Classes) < 2 {
		return nil
	}

	chance := 100 / float64(len(m.Classes))
	if m.Balanced >= chance+notable && m.Interval[0] > chance {
		best := slices.MaxFunc(slices.Sorted(maps.Keys(m.Fields)), func(a, b string) int { return cmp.Compare(m.Fields[a], m.Fields[b]) })
		warnings = append(warnings, fmt.Sprintf("metadata alone tells the class with a balanced accuracy of %s%% where chance is %s%%, most of all by %s; "+
			"the views do not measure this, so MB does not mean clean",
			figure.Rough(m.Balanced), figure.Rough(chance), best))
	}
	for _, class := range slices.Sorted(maps.Keys(m.Classes)) {
		if r := m.Classes[class]; min(r.Precision, r.Recall) >= givenAway && m.Balanced >= chance+notable {
			warnings = append(warnings, fmt.Sprintf("metadata alone gives the class %s away (precision %s%%, recall %s%%)",
				safe.Short(class), figure.Rough(r.Precision), figure.Rough(r.Recall)))
		}
	}
	return warnings
}
