package scoring

import (
	"context"
	"slices"

	"gorgonia.org/tensor"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/models/features"
)

// basisRows is how many of the fit rows the token bases are fitted on.
const basisRows = 1024

// fitBases fits the bases that centre and turn the tokens. A store has them in one that owes nothing to the data.
func fitBases(ctx context.Context, data Data, rows []int) (bases []*features.Basis, err error) {
	first := rows[:min(len(rows), basisRows)]
	items := [2][]features.Item{make([]features.Item, len(first)), make([]features.Item, len(first))}
	err = data.each(ctx, first, func(i int, pair *features.Pair) {
		for m := range items {
			items[m][i] = pair[m]
		}
	})
	if err != nil {
		return nil, err
	}
	for m := range items {
		basis, err := features.FitBasis(ctx, items[m], data.Positions[m])
		if err != nil {
			return nil, err
		}
		bases = append(bases, basis)
	}

	return bases, nil
}

func project(bases []*features.Basis, pair *features.Pair) {
	for m, basis := range bases {
		pair[m] = basis.Project(pair[m])
	}
}

// loadTokens reads the rows' tokens, and nothing else.
func loadTokens(ctx context.Context, data Data, rows []int, bases []*features.Basis) ([]features.Pair, error) {
	pairs := make([]features.Pair, len(rows))
	return pairs, data.each(ctx, rows, func(i int, pair *features.Pair) {
		project(bases, pair)
		for m, it := range pair {
			pairs[i][m] = features.Item{Tokens: it.Tokens, Vectors: it.Vectors}
		}
	})
}

// Networks packs the flow view's weights as [split, problem, fold, modality, element, lane], so that a run can give
// each token's flow later without storing it. It is nil without that view.
func (d *Detectors) Networks() *tensor.Dense {
	at := slices.Index(d.Views, analyzers.FlowView.Name)
	if at < 0 {
		return nil
	}
	var values []float32
	for split := range detect.Splits {
		for _, judge := range d.Judges {
			for _, network := range judge.Scorers[at].(analyzers.FlowScorer).Networks[split] {
				values = append(values, network.Weights[features.Image]...)
				values = append(values, network.Weights[features.Text]...)
			}
		}
	}
	shape := tensor.Shape{detect.Splits, len(d.Judges), detect.Folds, 2, features.Components, 1}
	shape[5] = len(values) / shape.TotalSize()
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(values))
}

// TokenFlow gives each token's flow toward the sample's class, as a mean over the splits.
func TokenFlow(networks *tensor.Dense, pair *features.Pair, class, classes int, folds []int) (mean [2][]float64) {
	shape, values := networks.Shape(), networks.Float32s()
	size := shape[4] * shape[5]
	problem, sign := detect.ProblemOf(class, classes)
	for m := range mean {
		mean[m] = make([]float64, len(pair[m].Tokens))
	}
	unseeing := len(slices.DeleteFunc(slices.Clone(folds), func(fold int) bool { return fold == detect.NoFold }))
	for split, fold := range folds {
		if fold == detect.NoFold {
			continue
		}
		weights := values[((split*shape[1]+problem)*shape[2]+fold)*2*size:]
		network := detect.FlowNetwork{Weights: [2][]float32{weights[:size], weights[size : 2*size]}}
		for m, flows := range network.Flow(pair) {
			for t, v := range flows {
				mean[m][t] += sign * v / float64(unseeing)
			}
		}
	}
	return mean
}
