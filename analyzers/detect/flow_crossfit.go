package detect

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/models/features"
)

// FlowRows is what networks learn from.
type FlowRows struct {
	Pairs []features.Pair
	Match []float64 // how well each row's image and caption agree
	Sign  []float64 // each row's side of the problem
	// Classes is how many classes the data set has. With more than two, the rows outside the problem's are thinned out.
	Classes int
}

// outsidersPerMember is how many rows of other classes an epoch sees for each row of the problem's own.
const outsidersPerMember = 2

// outsiderChance is the share of the other classes' rows that an epoch sees. Each class has networks of its own, so
// without this the work would grow with the number of classes. A small class counts as one of average size.
func (r FlowRows) outsiderChance() float32 {
	rows := float64(len(r.Sign))
	members := (rows + floats.Sum(r.Sign)) / 2
	average := rows / float64(max(2, r.Classes))
	return float32(min(1, outsidersPerMember*max(members, average)/(rows-members)))
}

// CrossFit trains a network without each fold. It also gives each row's net flow from either modality, by the
// network that never saw it.
func (r FlowRows) CrossFit(ctx context.Context, folds []int, seed int64) (networks [Folds]*FlowNetwork, net [][2]float64, err error) {
	spread := stat.PopStdDev(r.Match, nil) + 1e-9
	examples := make([]flowExample, len(r.Pairs))
	outsiderChance := r.outsiderChance()
	for i := range r.Pairs {
		examples[i] = flowExample{newSample(&r.Pairs[i]), float32(r.Match[i] / spread), float32(r.Sign[i]), 1}
		if r.Sign[i] < 0 {
			examples[i].chance = outsiderChance
		}
	}
	widths := [2]int{r.Pairs[0][features.Image].Width(), r.Pairs[0][features.Text].Width()}

	net = make([][2]float64, len(r.Pairs))
	err = parallel.For(ctx, Folds, func(fold int) (err error) {
		others := make([]*flowExample, len(folds))
		for i, own := range folds {
			if own != fold {
				others[i] = &examples[i]
			}
		}
		networks[fold], err = train(ctx, others, widths, seeded.Rand(seed, fmt.Sprint("flow ", fold)))
		if err != nil {
			return err
		}
		var p flowPass
		for i, own := range folds {
			if own == fold {
				flows := networks[fold].flow(&examples[i].flowSample, &p)
				net[i] = [2]float64{floats.Sum(flows[features.Image]), floats.Sum(flows[features.Text])}
			}
		}
		return nil
	})
	return networks, net, err
}
