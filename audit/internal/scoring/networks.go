package scoring

import (
	"gorgonia.org/tensor"

	"github.com/modality-bias-eval/modbias/analyzers/detector"
	"github.com/modality-bias-eval/modbias/analyzers/flow"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Networks packs the flow view's weights as [split, task, fold, modality, element, lane], so that a run can give
// each token's flow later without storing it. It is nil without that view.
func (f *Fitted) Networks() *tensor.Dense {
	var values []float32
	for _, tasks := range f.tasks {
		for _, t := range tasks {
			if t.flow == nil {
				return nil
			}
			for _, network := range t.flow.Networks {
				values = append(append(values, network.Weights[features.Image]...), network.Weights[features.Text]...)
			}
		}
	}
	shape := tensor.Shape{detector.Splits, len(f.tasks[0]), detector.Folds, 2, features.Components, 1}
	shape[5] = len(values) / shape.TotalSize()
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(values))
}

// TokenFlow gives each token's flow toward the sample's class, as a mean over the splits.
func TokenFlow(networks *tensor.Dense, pair *features.Pair, class, classes int, folds []int) (mean [2][]float64) {
	shape, values := networks.Shape(), networks.Float32s()
	size := shape[4] * shape[5]
	task, sign := Task(class, classes)
	for m := range mean {
		mean[m] = make([]float64, len(pair[m].Tokens))
	}
	for split, fold := range folds {
		weights := values[((split*shape[1]+task)*shape[2]+fold)*2*size:]
		network := flow.Network{Weights: [2][]float32{weights[:size], weights[size : 2*size]}}
		for m, flows := range network.Flow(pair) {
			for t, v := range flows {
				mean[m][t] += sign * v / float64(len(folds))
			}
		}
	}
	return mean
}
