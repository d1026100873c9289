// Package checkpoint reads a model's weights from safetensors or PyTorch files, whole or in shards.
package checkpoint

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"
	"golang.org/x/sys/unix"

	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// Weights is an open checkpoint. Its tensors stay on disk until they are read.
type Weights struct {
	path    string
	mapped  [][]byte
	tensors catalogue
	err     error
}

type catalogue = map[string]tensor

type tensor struct {
	kind  string // as safetensors names it
	shape []int
	data  func() []byte // row-major
}

// Open maps a safetensors file, or a PyTorch file whose name ends in .bin.
func Open(path string) (*Weights, error) { return OpenShards(path, []string{path}) }

// OpenShards maps several such files as one checkpoint. Its errors name index.
func OpenShards(index string, paths []string) (*Weights, error) {
	w := &Weights{path: index, tensors: catalogue{}}
	for _, path := range paths {
		if err := w.add(path); err != nil {
			_ = w.Close()
			return nil, err
		}
	}
	return w, nil
}

var shardName = regexp.MustCompile(`^\w[\w.-]*\.(safetensors|bin)$`)

// Shards lists the files beside path that hold its tensors. It is nil unless path is an index.
func Shards(path string) ([]string, error) {
	if !strings.HasSuffix(path, ".index.json") {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var index struct {
		Files map[string]string `json:"weight_map"`
	}
	if err := json.Unmarshal(data, &index); err != nil || len(index.Files) == 0 {
		return nil, fault.Errorf(err, "%s is not an index of weights; download the model again", path)
	}
	names := slices.Compact(slices.Sorted(maps.Values(index.Files)))
	for _, name := range names {
		if !shardName.MatchString(name) {
			return nil, fmt.Errorf("%s names the shard %q, which is not a weights file beside it; download the model again", path, name)
		}
	}
	return names, nil
}

func (w *Weights) add(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return fmt.Errorf("%s is empty; download the model again", path)
	}
	content, err := unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return fmt.Errorf("cannot map %s: %w", path, err)
	}
	w.mapped = append(w.mapped, content)
	read := readSafetensors
	if strings.HasSuffix(path, ".bin") {
		read = readPyTorch
	}
	if err := read(content, w.tensors); err != nil {
		return fmt.Errorf("%s %w", path, err)
	}
	return nil
}

func readSafetensors(content []byte, into catalogue) error {
	file, err := safetensors.Deserialize(content)
	if err != nil {
		return fmt.Errorf("is cut short or is not a safetensors file (%w); download the model again", err)
	}
	for _, named := range file.Tensors() {
		t := tensor{kind: named.TensorView.DType().String(), data: named.TensorView.Data}
		for _, size := range named.TensorView.Shape() {
			t.shape = append(t.shape, int(size))
		}
		into[named.Name] = t
	}
	return nil
}

// Close unmaps the files. No reader that Tensor returned may be called afterwards.
func (w *Weights) Close() (err error) {
	for _, content := range w.mapped {
		err = errors.Join(err, unix.Munmap(content))
	}
	w.mapped = nil
	return err
}

// Tensor checks that the named tensor has the given shape, and returns a function that reads it.
// A graph names hundreds of tensors, so a failure is kept for Err, which must be asked before anything is read.
func (w *Weights) Tensor(name string, shape ...int) func() []float32 {
	t, found := w.tensors[name]
	decode := decoders[t.kind]
	switch {
	case w.err != nil:
	case !found:
		w.err = fmt.Errorf("%s has no tensor %s; use a full checkpoint in transformers' layout", w.path, name)
	case !slices.Equal(t.shape, shape):
		w.err = fmt.Errorf("%s: tensor %s has shape %v where config.json implies %v; use the config that came with the weights",
			w.path, name, t.shape, shape)
	case decode == nil:
		w.err = fmt.Errorf("%s: tensor %s has type %s; use weights in fp32, fp16 or bf16", w.path, name, t.kind)
	}
	return func() []float32 { return decode(t.data()) }
}

// Err is the first failure of Tensor.
func (w *Weights) Err() error { return w.err }

var decoders = map[string]func([]byte) []float32{
	"F32": linalg.FromFloat32,
	"F16": linalg.FromFloat16,
	"BF16": func(data []byte) []float32 {
		out := make([]float32, len(data)/2)
		for i := range out {
			out[i] = math.Float32frombits(uint32(data[2*i])<<16 | uint32(data[2*i+1])<<24)
		}
		return out
	},
}
