package models

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// Encoder runs a model's forward passes. It loads each tower when it is first needed.
// An input's features do not depend on the others in its batch. Its methods, but for Close and Reload, are safe for concurrent use.
type Encoder struct {
	model   *Model
	runtime *engine.Runtime
	variant

	loading  sync.Mutex
	sessions [2]*engine.Session // by modality

	embeddingEmpty sync.Mutex
	emptyEmbedding []float32 // of a caption with no words; nil until it is needed

	counting sync.Mutex
	work     Work
}

// Encoder binds the model to a runtime.
func (m *Model) Encoder(r *engine.Runtime) *Encoder { return &Encoder{model: m, runtime: r} }

// WholeEncoder is Encoder without the masked passes. Its items have no Core and no Rest.
func (m *Model) WholeEncoder(r *engine.Runtime) *Encoder {
	return &Encoder{model: m, runtime: r, variant: variant{extent: wholePass}}
}

// TextureEncoder is an encoder whose Images runs only the first quarter of the tower, for images that lack nothing
// but their texture. Its items have only Texture, and it ignores the basis, which may be nil. Captions have no
// texture, so it treats them as WholeEncoder does.
func (m *Model) TextureEncoder(r *engine.Runtime) *Encoder {
	return &Encoder{model: m, runtime: r, variant: variant{extent: texturePass}}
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

// Load readies a tower now. In fp16 it checks it against fp32, and in int8 it measures its inputs' ranges on first use.
func (e *Encoder) Load(ctx context.Context, of features.Modality) error {
	e.loading.Lock()
	defer e.loading.Unlock()
	if e.sessions[of] != nil {
		return nil
	}
	session, err := e.tower(ctx, of)
	if err != nil {
		return err
	}
	if e.runtime.Target.Arithmetic().Type == graph.Float16 {
		if err := e.checkHalf(ctx, of, session); err != nil {
			_ = session.Close()
			return err
		}
	}
	e.sessions[of] = session
	return nil
}

// Reload frees the memory that the towers' passes have taken, and has them take no more than they need from now on.
// It does not repeat Load's check, for which the tower in fp32 would have to fit too.
func (e *Encoder) Reload(ctx context.Context) error {
	loaded := e.sessions
	err := e.Close()
	e.runtime = e.runtime.Frugal()
	for of, session := range loaded {
		if session != nil && err == nil {
			e.sessions[of], err = e.tower(ctx, features.Modality(of))
		}
	}
	return err
}

// tower is a session in the target's precision.
func (e *Encoder) tower(ctx context.Context, of features.Modality) (*engine.Session, error) {
	var ranges *transformer.Ranges
	if e.runtime.Target.Arithmetic().EightBit {
		ranges = &transformer.Ranges{}
	}
	return e.session(ctx, of, ranges)
}

// session builds a tower and hands it to the runtime. ranges is nil unless the tower is to compute in 8 bits, or to
// report the ranges that those need.
func (e *Encoder) session(ctx context.Context, of features.Modality, ranges *transformer.Ranges) (*engine.Session, error) {
	weights, err := e.model.files.openWeights()
	if err != nil {
		return nil, err
	}
	defer weights.Close()
	target := e.runtime.Target
	scope := transformer.Scope{Checkpoint: weights, Type: target.Arithmetic().Type, Ranges: ranges}
	// fp16 has the GPU's graph on the CPU too, where it can be tested. The flash kernel has no fp32.
	half := target.Arithmetic().Type == graph.Float16
	scope.Unfused = half || target.Device() != "cpu"
	scope.Flash = half && e.runtime.Pinned()
	g := e.model.build(scope, of, e.variant)
	if err := weights.Err(); err != nil {
		return nil, err
	}
	key := e.model.weightsKey(target.Precision())
	// The ranges go into the 8-bit weights, so weights that are in the cache need no measuring.
	eightBit := ranges != nil && !ranges.Observing
	if eightBit && !e.runtime.HasWeights(g, key) {
		if err := e.measureRanges(ctx, of, ranges); err != nil {
			return nil, err
		}
	}
	return e.runtime.Load(g, key)
}

// weightsKey tells this model's weights from others in the runtime's cache.
func (m *Model) weightsKey(precision string) string {
	return fmt.Sprint(m.Hash, " ", features.VersionIn(precision))
}

// run makes one forward pass, and refuses values that are not finite.
func (e *Encoder) run(ctx context.Context, of features.Modality, inputs map[string]engine.Input) (outputs, error) {
	if err := e.Load(ctx, of); err != nil {
		return nil, err
	}
	out, err := e.sessions[of].Run(ctx, inputs)
	if err != nil {
		return nil, err
	}
	for _, values := range out {
		if !linalg.Finite(values) {
			return nil, fmt.Errorf("the %s tower gave values that are not finite in %s; use --precision fp32, or check the weights",
				of, e.runtime.Target.Precision())
		}
	}
	return out, nil
}

// share is item i's part of an output that holds n items. It is nil if the graph has no such output.
func share(all []float32, i, n int) []float32 {
	size := len(all) / n
	return slices.Clip(all[i*size:][:size])
}
