package encode

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// These are variables so that tests need not wait.
var (
	forecastAfter = 30 * time.Second // by then every core has finished a few batches
	longEncode    = 10 * time.Minute
)

// A forecast tells the user, once, what int8 would save of a long encode in fp32.
type forecast struct {
	start         time.Time
	before, flops float64 // what the workers had done at the start, and what they have to do
	made          atomic.Bool
}

// startForecast starts a forecast, if int8 is a choice here and somebody is listening.
func (j *Job) startForecast(images, captions []Input) {
	if j.forecast != nil || j.Log == nil || j.onGPU() || j.Target.Precision() != "fp32" {
		return
	}
	// Captions differ in cost where they are not padded, so a few stand for all.
	const few = 100
	var some []tokens.Caption
	for _, in := range captions[:min(len(captions), few)] {
		if caption, err := j.Caption(in); err == nil { // the encode itself reports an error
			some = append(some, caption)
		}
	}
	encoder := j.workers.encoders[0]
	perCaption := encoder.Estimate(0, some).FLOPs / float64(max(1, len(some)))
	flops := encoder.Estimate(len(images), nil).FLOPs + perCaption*float64(len(captions))
	j.forecast = &forecast{start: time.Now(), before: j.workers.Work().FLOPs, flops: flops}
}

// advise is called by a worker after each batch. That worker's core is then free to time the two precisions.
func (j *Job) advise(ctx context.Context) {
	f := j.forecast
	if f == nil || time.Since(f.start) < forecastAfter || f.made.Swap(true) {
		return
	}
	elapsed := time.Since(f.start)
	done := j.workers.Work().FLOPs - f.before
	total := time.Duration(float64(elapsed) * f.flops / done)
	if total <= longEncode {
		return
	}
	share, err := int8Share(ctx, j.workers.lane)
	if err != nil {
		progress.Note(j.Log, "Encoding will take about %s in fp32; --precision int8 is faster, but could not be timed: %v", roughly(total), err)
		return
	}
	inInt8 := time.Duration(float64(total) * share)
	progress.Note(j.Log, "Encoding will take about %s in fp32; on this machine --precision int8 would take about %s, with slightly different features",
		roughly(total), roughly(inInt8))
}

func roughly(d time.Duration) string {
	if d >= 2*time.Hour {
		return fmt.Sprintf("%.1f hours", d.Hours())
	}
	return fmt.Sprintf("%.0f min", d.Minutes())
}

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
