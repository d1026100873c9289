package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

// Session is a graph that is ready to run. Several goroutines may run it at once.
type Session struct {
	inner           *ort.DynamicAdvancedSession
	inputs, outputs []string // in the order in which the runtime takes and gives them
	device          string
}

// Load prepares a graph. Its weights are written to the cache once and mapped from there afterwards;
// source must identify their values, as a hash of the checkpoint does.
func (r *Runtime) Load(g *graph.Builder, source string) (*Session, error) {
	path, err := weightsPath(g, source)
	if err != nil {
		return nil, err
	}
	if !r.HasWeights(g, source) {
		if err := disk.Write(path, g.WriteWeights); err != nil {
			return nil, err
		}
	}
	inner, err := r.session(g, path)
	if err != nil && outOfMemory.MatchString(err.Error()) {
		return nil, fault.Errorf(err, "the model does not fit the free memory of %s; free some, or use another --device or a smaller model", r.Target.Device())
	}
	if err != nil && r.Target.cuda() && strings.Contains(err.Error(), "cannot open shared object file") {
		return nil, fault.Errorf(err, "ONNX Runtime %s lacks a library for CUDA (%s); add that library's folder to LD_LIBRARY_PATH, or use --device cpu",
			r.Version, oneLine(err))
	}
	if err != nil {
		return nil, fault.Errorf(err, "ONNX Runtime %s cannot load the model on %s (%s); try another --device or --precision",
			r.Version, r.Target.Device(), oneLine(err))
	}
	return &Session{inner, g.Inputs(), g.Outputs(), r.Target.Device()}, nil
}

// HasWeights reports whether Load would find the graph's weights in the cache.
func (r *Runtime) HasWeights(g *graph.Builder, source string) bool {
	path, _ := weightsPath(g, source)
	info, err := os.Stat(path)
	return err == nil && info.Size() == int64(g.WeightsSize())
}

func weightsPath(g *graph.Builder, source string) (string, error) {
	identity := sha256.Sum256(append(g.WeightsLayout(), source...))
	return disk.CachePath("weights", fmt.Sprintf("%x.bin", identity[:16]))
}

func (r *Runtime) session(g *graph.Builder, weights string) (*ort.DynamicAdvancedSession, error) {
	if r.Target.cuda() {
		defer keepSignals()()
	}
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer options.Destroy()
	if err := r.configure(options, filepath.Dir(weights), g.HasOwnOperators()); err != nil {
		return nil, err
	}
	return ort.NewDynamicAdvancedSessionWithONNXData(g.Model(filepath.Base(weights)), g.Inputs(), g.Outputs(), options)
}

// Input is a tensor to feed.
type Input func() (ort.Value, error)

// Feed wraps row-major data, without copying it.
func Feed[T uint8 | int64 | float32](data []T, shape ...int) Input {
	return func() (ort.Value, error) {
		dims := make(ort.Shape, len(shape))
		for i, size := range shape {
			dims[i] = int64(size)
		}
		return ort.NewTensor(dims, data)
	}
}

// ErrMemory says that a forward pass did not fit. The session can go on with smaller batches.
var ErrMemory = errors.New("memory ran out")

// outOfMemory is how the runtime's arena, CUDA, cuBLAS and C++ say so.
var outOfMemory = regexp.MustCompile(`Failed to allocate memory|out of memory|ALLOC_FAILED|bad_alloc`)

// Run feeds each of the graph's inputs from the entry of its name, and returns all outputs by name. It stops
// early when ctx ends.
func (s *Session) Run(ctx context.Context, inputs map[string]Input) (map[string][]float32, error) {
	var ordered []Input
	for _, name := range s.inputs {
		if inputs[name] == nil {
			return nil, fmt.Errorf("the graph's input %q was not fed", name)
		}
		ordered = append(ordered, inputs[name])
	}
	results, err := s.run(ctx, ordered)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil && outOfMemory.MatchString(err.Error()) {
		return nil, fault.Errorf(err, "%w on %s; free some, or use another --device or a smaller model", ErrMemory, s.device)
	}
	if err != nil {
		return nil, fault.Errorf(err, "a forward pass failed on %s (%s); run modbias doctor, or try another --device", s.device, oneLine(err))
	}
	outputs := make(map[string][]float32, len(results))
	for i, name := range s.outputs {
		outputs[name] = results[i]
	}
	return outputs, nil
}

func (s *Session) run(ctx context.Context, inputs []Input) ([][]float32, error) {
	values := make([]ort.Value, len(inputs)+len(s.outputs))
	defer func() {
		for _, v := range values {
			if v != nil {
				_ = v.Destroy()
			}
		}
	}()
	for i, input := range inputs {
		v, err := input()
		if err != nil {
			return nil, err
		}
		values[i] = v
	}

	options, err := ort.NewRunOptions()
	if err != nil {
		return nil, err
	}
	defer options.Destroy()
	terminated := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = options.Terminate()
		close(terminated)
	})
	err = s.inner.RunWithOptions(values[:len(inputs)], values[len(inputs):], options)
	if !stop() {
		<-terminated // options must outlive the call that uses them
	}
	if err != nil {
		return nil, err
	}

	out := make([][]float32, len(s.outputs))
	for i, v := range values[len(inputs):] {
		t, ok := v.(*ort.Tensor[float32])
		if !ok {
			return nil, fmt.Errorf("output %d is not float32", i)
		}
		out[i] = t.GetData() // the binding has copied it to Go's heap
	}
	return out, nil
}

// Close frees the session.
func (s *Session) Close() error {
	defer trimHeap()
	return s.inner.Destroy()
}
