package models

import (
	"math"
	"os"
	"strconv"
	"testing"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/engine/graph"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// The CPU provider computes fp16 graphs in fp32, which hides an overflow. So every value of the real model's
// graphs is looked at in fp32.
func TestRealActivationsStayWellInsideHalfPrecision(t *testing.T) {
	const limit = 65504 / 8
	model := kit.Must(Load(t.Context(), Default, false, nil))(t)
	runtime := kit.Must(engine.Start(t.Context(), engine.Target{}, false, nil))(t)
	weights := kit.Must(model.files.openWeights())(t)
	defer weights.Close()
	pixels := kit.Must(model.Pixels().Prepare(kit.Must(os.ReadFile("testdata/large.jpg"))(t)))(t)
	for _, of := range []features.Modality{features.Image, features.Text} {
		g := model.build(transformer.Scope{Checkpoint: weights, Type: graph.Float32, Unfused: true}, of, variant{extent: allPasses})
		watchAll(g)
		session := kit.Must(runtime.Load(g, model.weightsKey("fp32")))(t)
		peak := 0.0
		values := 0
		look := func(all outputs) {
			for _, out := range all {
				for _, v := range out {
					peak = max(peak, math.Abs(float64(v)))
				}
				values += len(out)
			}
		}
		kit.OK(t, model.runProbes(t.Context(), of, session, look))
		if of == features.Image {
			inputs := model.feedImages([][]uint8{pixels})
			feedBasis(inputs, features.Identity(model.Shape(of)))
			look(kit.Must(session.Run(t.Context(), inputs))(t))
		}
		kit.OK(t, session.Close())
		t.Logf("%s tower: the largest of %d values is %.0f", of, values, peak)
		if !(peak < limit) || values < 1e7 {
			t.Errorf("the %s tower reaches %.0f, and the limit is %d", of, peak, limit)
		}
	}
}

func watchAll(g *graph.Builder) {
	for i, v := range g.Results() {
		if v.Type() == graph.Float32 {
			g.Output("watched "+strconv.Itoa(i), v)
		}
	}
}
