package flownet

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/modality-bias-eval/modbias/internal/detect"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Rows is what networks learn from.
type Rows struct {
	Pairs []features.Pair
	Match []float64 // how well each row's image and caption agree
	Sign  []float64 // each row's side of the problem
}

// CrossFit trains a network without each fold. It also gives each row's net flow from either modality, by the
// network that never saw it.
func (r Rows) CrossFit(ctx context.Context, folds []int, seed int64) (networks [detect.Folds]*Network, net [][2]float64, err error) {
	spread := stat.PopStdDev(r.Match, nil) + 1e-9
	examples := make([]example, len(r.Pairs))
	for i := range r.Pairs {
		examples[i] = example{newSample(&r.Pairs[i]), float32(r.Match[i] / spread), float32(r.Sign[i])}
	}
	widths := [2]int{r.Pairs[0][features.Image].Width(), r.Pairs[0][features.Text].Width()}

	net = make([][2]float64, len(r.Pairs))
	err = parallel.For(ctx, detect.Folds, func(fold int) (err error) {
		var others []*example
		for i, own := range folds {
			if own != fold {
				others = append(others, &examples[i])
			}
		}
		networks[fold], err = train(ctx, others, widths, seeded.Rand(seed, fmt.Sprint("flow ", fold)))
		if err != nil {
			return err
		}
		for i, own := range folds {
			if own == fold {
				flows := networks[fold].Flow(&r.Pairs[i])
				net[i] = [2]float64{floats.Sum(flows[features.Image]), floats.Sum(flows[features.Text])}
			}
		}
		return nil
	})
	return networks, net, err
}
