package models

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/internal/floats"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// Encoder runs a model's forward passes. It loads each tower when it is first needed.
// An input's features do not depend on the others in its batch. Its methods, but for Close, are safe for concurrent use.
type Encoder struct {
	model     *Model
	runtime   *engine.Runtime
	wholeOnly bool

	loading  sync.Mutex
	sessions [2]*engine.Session

	emptying     sync.Mutex
	emptyCaption []float32 // its embedding, once a caption has needed it

	counting sync.Mutex
	work     Work
}

// Encoder binds the model to a runtime.
func (m *Model) Encoder(r *engine.Runtime) *Encoder { return &Encoder{model: m, runtime: r} }

// WholeEncoder is Encoder without the masked passes. Its items have no Core and no Rest.
func (m *Model) WholeEncoder(r *engine.Runtime) *Encoder {
	return &Encoder{model: m, runtime: r, wholeOnly: true}
}

// Close frees the towers. The encoder loads them again if it is used afterwards.
func (e *Encoder) Close() error {
	var err error
	for m, session := range e.sessions {
		if session != nil {
			err = errors.Join(err, session.Close())
			e.sessions[m] = nil
		}
	}
	return err
}

// Load readies a tower now. In fp16 it checks it against fp32, and in int8 it calibrates it on first use.
func (e *Encoder) Load(ctx context.Context, of features.Modality) error {
	e.loading.Lock()
	defer e.loading.Unlock()
	if e.sessions[of] != nil {
		return nil
	}
	var calibration *transformer.Calibration
	if e.runtime.Target.Precision() == "int8" {
		calibration = &transformer.Calibration{}
	}
	session, err := e.session(ctx, of, calibration)
	if err == nil && e.runtime.Target.Precision() == "fp16" {
		if err = e.checkHalf(ctx, of, session); err != nil {
			_ = session.Close()
		}
	}
	if err == nil {
		e.sessions[of] = session
	}
	return err
}

func (e *Encoder) session(ctx context.Context, of features.Modality, c *transformer.Calibration) (*engine.Session, error) {
	weights, err := e.model.files.openWeights()
	if err != nil {
		return nil, err
	}
	defer weights.Close()
	target := e.runtime.Target
	// fp16 has the GPU's graph on the CPU too, where it can be tested.
	unfused := target.Device() != "cpu" || target.Type() == graph.Float16
	g := e.model.build(transformer.Scope{Checkpoint: weights, Type: target.Type(), Calibration: c, Unfused: unfused}, of, e.wholeOnly)
	if err := weights.Err(); err != nil {
		return nil, err
	}
	if c != nil && !c.Observing && !e.runtime.HasWeights(g, e.model.source()) {
		if err := e.calibrate(ctx, of, c); err != nil {
			return nil, err
		}
	}
	return e.runtime.Load(g, e.model.source())
}

// source identifies the values of the weights that are laid out for the runtime.
func (m *Model) source() string { return fmt.Sprint(m.Hash, " ", features.Encoding) }

func (m *Model) build(s transformer.Scope, of features.Modality, wholeOnly bool) *graph.Builder {
	if s.Graph = (&graph.Builder{}); of == features.Image {
		m.imageGraph(s, wholeOnly)
	} else {
		m.textGraph(s)
	}
	return s.Graph
}

// run feeds a tower its inputs and then the basis.
func (e *Encoder) run(ctx context.Context, of features.Modality, basis *features.Basis, inputs ...engine.Input) ([][]float32, error) {
	if err := e.Load(ctx, of); err != nil {
		return nil, err
	}
	outputs, err := e.sessions[of].Run(ctx, append(inputs, feedBasis(basis)...)...)
	for _, out := range outputs {
		if !floats.Finite(out) {
			return nil, fmt.Errorf("the %s tower gave values that are not finite in %s; use --precision fp32, or check the weights",
				of, e.runtime.Target.Precision())
		}
	}
	return outputs, err
}

// basisInputs declares the basis, which follows a tower's own inputs.
func (m *Model) basisInputs(g *graph.Builder, of features.Modality) (mean, axes graph.Value) {
	positions, hidden := m.Shape(of)
	return g.Input("mean", graph.Float32, positions, hidden), g.Input("axes", graph.Float32, hidden, graph.Any)
}

func feedBasis(b *features.Basis) []engine.Input {
	return []engine.Input{engine.Feed(b.Mean, b.Positions, b.Hidden), engine.Feed(b.Axes, b.Hidden, b.Width)}
}

func project(g *graph.Builder, tokens, mean, axes graph.Value) graph.Value {
	return g.MatMul(g.Sub(g.Cast(tokens, graph.Float32), mean), axes)
}

// part is item i's share of an output that holds n items.
func part(all []float32, i, n int) []float32 {
	size := len(all) / n
	return all[i*size : (i+1)*size : (i+1)*size]
}
