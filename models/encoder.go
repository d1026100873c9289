package models

import (
	"context"
	"errors"
	"fmt"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/internal/floats"
	"github.com/modality-bias-eval/modbias/models/checkpoint"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// Encoder runs a model's forward passes. It loads each tower when it is first needed.
// An input's features do not depend on the others in its batch. It is not safe for concurrent use.
type Encoder struct {
	model    *Model
	runtime  *engine.Runtime
	sessions [2]*engine.Session

	emptyCaption []float32 // its embedding, once a caption has needed it
}

// Encoder binds the model to a runtime.
func (m *Model) Encoder(r *engine.Runtime) *Encoder { return &Encoder{model: m, runtime: r} }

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

func (e *Encoder) load(of features.Modality) error {
	weights, err := checkpoint.Open(e.model.weights)
	if err != nil {
		return err
	}
	defer weights.Close()
	scope := transformer.Scope{Graph: &graph.Builder{}, Checkpoint: weights, Type: e.runtime.Target.Type()}
	if of == features.Image {
		e.model.imageGraph(scope)
	} else {
		e.model.textGraph(scope)
	}
	if err := weights.Err(); err != nil {
		return err
	}
	e.sessions[of], err = e.runtime.Load(scope.Graph, fmt.Sprint(e.model.Hash, " ", features.Encoding))
	return err
}

// run feeds a tower its inputs and then the basis.
func (e *Encoder) run(ctx context.Context, of features.Modality, basis *features.Basis, inputs ...engine.Input) ([][]float32, error) {
	if e.sessions[of] == nil {
		if err := e.load(of); err != nil {
			return nil, err
		}
	}
	inputs = append(inputs, engine.Feed(basis.Mean, basis.Positions, basis.Hidden), engine.Feed(basis.Axes, basis.Hidden, basis.Width))
	outputs, err := e.sessions[of].Run(ctx, inputs...)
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

func project(g *graph.Builder, tokens, mean, axes graph.Value) graph.Value {
	return g.MatMul(g.Sub(g.Cast(tokens, graph.Float32), mean), axes)
}

// part is item i's share of an output that holds n items.
func part(all []float32, i, n int) []float32 {
	size := len(all) / n
	return all[i*size : (i+1)*size : (i+1)*size]
}
