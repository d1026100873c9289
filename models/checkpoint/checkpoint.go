// Package checkpoint reads a model's weights from a safetensors file.
package checkpoint

import (
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/nlpodyssey/safetensors"
	"golang.org/x/sys/unix"

	"github.com/modality-bias-eval/modbias/internal/floats"
)

// Weights is an open checkpoint. Its tensors stay on disk until they are read.
type Weights struct {
	path    string
	mapped  []byte
	tensors safetensors.SafeTensors
	err     error
}

// Open maps a safetensors file.
func Open(path string) (*Weights, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() == 0 {
		return nil, fmt.Errorf("%s is empty; download the model again", path)
	}
	w := &Weights{path: path}
	if w.mapped, err = unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED); err != nil {
		return nil, fmt.Errorf("cannot map %s: %w", path, err)
	}
	if w.tensors, err = safetensors.Deserialize(w.mapped); err != nil {
		_ = w.Close()
		return nil, fmt.Errorf("%s is cut short or is not a safetensors file (%w); download the model again", path, err)
	}
	return w, nil
}

// Close unmaps the file. No reader that Tensor returned may be called afterwards.
func (w *Weights) Close() error { return unix.Munmap(w.mapped) }

// Tensor checks that the named tensor has the given shape, and returns a function that reads it.
// A graph names hundreds of tensors, so a failure is kept for Err, which must be asked before anything is read.
func (w *Weights) Tensor(name string, shape ...int) func() []float32 {
	view, found := w.tensors.Tensor(name)
	decode := decoders[view.DType()]
	switch {
	case w.err != nil:
	case !found:
		w.err = fmt.Errorf("%s has no tensor %s; use a full checkpoint in transformers' layout", w.path, name)
	case !slices.EqualFunc(view.Shape(), shape, func(a uint64, b int) bool { return a == uint64(b) }):
		w.err = fmt.Errorf("%s: tensor %s has shape %v where config.json implies %v; use the config that came with the weights",
			w.path, name, view.Shape(), shape)
	case decode == nil:
		w.err = fmt.Errorf("%s: tensor %s has type %v; use weights in fp32, fp16 or bf16", w.path, name, view.DType())
	}
	return func() []float32 { return decode(view.Data()) }
}

// Err is the first failure of Tensor.
func (w *Weights) Err() error { return w.err }

var decoders = map[safetensors.DType]func([]byte) []float32{
	safetensors.F32: floats.From32,
	safetensors.F16: floats.From16,
	safetensors.BF16: func(data []byte) []float32 {
		out := make([]float32, len(data)/2)
		for i := range out {
			out[i] = math.Float32frombits(uint32(data[2*i])<<16 | uint32(data[2*i+1])<<24)
		}
		return out
	},
}
