package encode

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/engine/graph"
)

// The trial is a product of the size that a base model makes for one image.
const trialRows, trialWidth = 196, 768

// int8Share estimates which share of fp32's time int8 takes on this machine, from one matrix product in each.
// Loading the model in int8 would tell more exactly, but would take many seconds and much room in the cache.
func int8Share(ctx context.Context, r *engine.Runtime) (float64, error) {
	// The share of fp32's time that goes to the layers' products, in the default model's traces. The rest stays as it is.
	const inProducts = 0.9
	full, err := timeProduct(ctx, r, trialInFP32)
	if err != nil {
		return 0, err
	}
	rounded, err := timeProduct(ctx, r, trialInInt8)
	if err != nil {
		return 0, err
	}
	return 1 - inProducts + inProducts*rounded.Seconds()/full.Seconds(), nil
}

func trialInFP32(g *graph.Builder, x graph.Value) graph.Value {
	return g.MatMul(x, g.Constant(1, graph.Float32, trialWidth, trialWidth))
}

func trialInInt8(g *graph.Builder, x graph.Value) graph.Value {
	ones := g.Constant(1, graph.Float32, trialWidth)
	matrix := g.Constant(1, graph.Int8, trialWidth, trialWidth) // all alike, so any layout reads the same
	if graph.UsePanels {
		return g.PanelMatMul(g.RoundRows(x, ones), matrix, ones, ones)
	}
	return g.QuantisedMatMul(g.RoundRows(x, ones), matrix, ones)
}

// timeProduct gives the best of some runs, since the other cores are busy.
func timeProduct(ctx context.Context, r *engine.Runtime, product func(*graph.Builder, graph.Value) graph.Value) (time.Duration, error) {
	const runs = 20
	g := &graph.Builder{}
	x := g.Input("x", graph.Float32, trialRows, trialWidth)
	g.Output("first row", g.Slice(product(g, x), 0, 0, 1))
	session, err := r.Load(g, "trial")
	if err != nil {
		return 0, err
	}
	defer session.Close()
	inputs := map[string]engine.Input{"x": engine.Feed(slices.Repeat([]float32{1}, trialRows*trialWidth), trialRows, trialWidth)}
	best := time.Duration(math.MaxInt64)
	for range runs {
		start := time.Now()
		if _, err := session.Run(ctx, inputs); err != nil {
			return 0, err
		}
		best = min(best, time.Since(start))
	}
	return best, nil
}
