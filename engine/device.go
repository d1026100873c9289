// Package engine runs graphs in ONNX Runtime. It finds or downloads the runtime, chooses the device, and is the
// only package that touches onnxruntime_go.
package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/internal/usage"
)

// Target is where graphs run, and in which precision.
type Target struct {
	cuda    bool
	ordinal int
	half    bool
	// Caveat says why a GPU that is present goes unused. It is empty otherwise.
	Caveat string
}

// Choose resolves a device (auto, cpu, cuda or cuda:N) and a precision (auto, fp32 or fp16); empty means auto.
// It downloads nothing, so an unusable device fails at once.
func Choose(device, precision string) (Target, error) { return choose(device, precision, probeCUDA) }

func choose(device, precision string, probe func() cudaState) (Target, error) {
	device, precision = cmp.Or(device, "auto"), cmp.Or(precision, "auto")
	if err := usage.OneOf("--precision", precision, "auto", "fp32", "fp16"); err != nil {
		return Target{}, err
	}
	var t Target
	switch kind, number, numbered := strings.Cut(device, ":"); {
	case device == "cpu":
	case device == "auto":
		state := probe()
		if err := state.usable(0); err == nil {
			t.cuda = true
		} else if state.present {
			t.Caveat = "the GPU is not used because " + err.Error()
		}
	case kind == "cuda":
		ordinal, err := strconv.ParseUint(number, 10, 16)
		if numbered && err != nil {
			return t, usage.Errorf("--device %q is not known; a GPU is named cuda:0, cuda:1 and so on", device)
		}
		t.cuda, t.ordinal = true, int(ordinal)
		if err := probe().usable(t.ordinal); err != nil {
			return t, fmt.Errorf("--device %s cannot be used because %w, or use --device cpu", device, err)
		}
	default:
		return t, usage.OneOf("--device", device, "auto", "cpu", "cuda", "cuda:N")
	}
	t.half = precision == "fp16" || precision == "auto" && t.cuda
	return t, nil
}

// Device is cpu or cuda:N.
func (t Target) Device() string {
	if t.cuda {
		return "cuda:" + strconv.Itoa(t.ordinal)
	}
	return "cpu"
}

// Precision is fp32 or fp16.
func (t Target) Precision() string {
	if t.half {
		return "fp16"
	}
	return "fp32"
}

// Type is the element type that graphs compute in.
func (t Target) Type() graph.Type {
	if t.half {
		return graph.Float16
	}
	return graph.Float32
}

// Batch is the number of inputs per forward pass that suits the device.
func (t Target) Batch() int {
	if t.cuda {
		return 64
	}
	return 8
}

// cudaState is what the machine offers of CUDA.
type cudaState struct {
	present bool // a GPU is there, whether or not it works
	driver  bool
	status  int // what starting the driver returned
	version int // the newest CUDA that the driver supports, as 1000*major + 10*minor
	devices int
	missing []string // libraries that the provider links and the loader does not find
}

const (
	cudaNeeded   = 13000
	cudaNoDevice = 100
)

var cudaLibraries = []string{"libcudart.so.13", "libcublasLt.so.13", "libcublas.so.13", "libcurand.so.10"}

func (s cudaState) usable(ordinal int) error {
	switch {
	case !s.driver:
		return errors.New("the NVIDIA driver (libcuda.so.1) was not found; install driver 580 or later")
	case s.status != 0 && s.status != cudaNoDevice:
		return fmt.Errorf("the NVIDIA driver does not start (CUDA error %d); check it with nvidia-smi", s.status)
	case ordinal >= s.devices:
		return fmt.Errorf("the NVIDIA driver sees %d GPUs, counted from 0; check nvidia-smi and CUDA_VISIBLE_DEVICES", s.devices)
	case s.version < cudaNeeded:
		return fmt.Errorf("the NVIDIA driver supports CUDA %d.%d and 13 is needed; install driver 580 or later",
			s.version/1000, s.version%1000/10)
	case len(s.missing) > 0:
		return fmt.Errorf("the CUDA 13 libraries %s were not found; add their folder to LD_LIBRARY_PATH", strings.Join(s.missing, ", "))
	}
	return nil
}
