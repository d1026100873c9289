// Package engine runs graphs in ONNX Runtime. It finds or downloads the runtime, chooses the device, and is the
// only package that touches onnxruntime_go.
package engine

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

// Target is where graphs run, and in which precision. The zero value is all cores, in fp32.
type Target struct {
	gpus      string // as cuda:0,cuda:1; empty for the CPU
	stack     *stack // nil on the CPU, and with a user's own runtime
	oneCore   bool
	lanes     int // on each device; 0 for the default
	precision *Precision
	// Caveat says why a GPU that is present goes unused. It is empty otherwise.
	Caveat string
}

// Choose resolves a device (auto, cpu, cuda, cuda:N, or several GPUs with commas) and a precision (auto, fp32, fp16
// or int8); empty means auto. It downloads nothing, so an unusable device fails at once.
func Choose(device, precision string) (Target, error) {
	return choose(device, precision, func() cudaState { return probeCUDA(false) })
}

// ChooseOffline is Choose for a run that may download nothing. A GPU is then unusable while a library is missing.
func ChooseOffline(device, precision string) (Target, error) {
	return choose(device, precision, func() cudaState { return probeCUDA(true) })
}

func choose(device, precision string, probe func() cudaState) (Target, error) {
	device = cmp.Or(device, "auto")
	chosen, err := findPrecision(precision)
	if err != nil {
		return Target{}, err
	}
	t := Target{precision: chosen}
	var state cudaState
	switch {
	case device == "cpu":
	case device == "auto":
		state = probe()
		switch err := state.ready(0); {
		case state.present && t.Arithmetic().EightBit:
			t.Caveat = "the GPU is not used because int8 runs only on the CPU"
		case err == nil:
			t.gpus = "cuda:0"
		case state.present:
			t.Caveat = "the GPU is not used because " + err.Error()
		}
	case strings.HasPrefix(device, "cuda"):
		ordinals, err := parseGPUs(device)
		if err != nil {
			return t, err
		}
		if t.Arithmetic().EightBit {
			return t, fault.Usagef("--precision int8 runs only on the CPU; use --device cpu, or fp16 on a GPU")
		}
		state = probe()
		if err := state.ready(ordinals...); err != nil {
			return t, fmt.Errorf("--device %s cannot be used because %w, or use --device cpu", device, err)
		}
		var names []string
		for _, n := range ordinals {
			names = append(names, "cuda:"+strconv.Itoa(n))
		}
		t.gpus = strings.Join(names, ",")
	default:
		return t, fault.OneOf("--device", device, "auto", "cpu", "cuda", "cuda:N")
	}
	if t.cuda() && state.own == nil {
		t.stack = state.stack()
	}
	t.precision = cmp.Or(chosen, t.fastest())
	return t, nil
}

func parseGPUs(list string) (ordinals []int, err error) {
	if list == "cuda" {
		return []int{0}, nil
	}
	for name := range strings.SplitSeq(list, ",") {
		number, named := strings.CutPrefix(strings.TrimSpace(name), "cuda:")
		n, err := strconv.ParseUint(number, 10, 16)
		if !named || err != nil || slices.Contains(ordinals, int(n)) {
			return nil, fault.Usagef("--device %q is not known; name each GPU once, as cuda:0 or cuda:0,cuda:1", list)
		}
		ordinals = append(ordinals, int(n))
	}
	return ordinals, nil
}

func (t Target) cuda() bool { return t.gpus != "" }

// Device is cpu, cuda:N, or several of those with commas.
func (t Target) Device() string { return cmp.Or(t.gpus, "cpu") }

// Batch is the number of inputs per forward pass that suits the device.
func (t Target) Batch() int {
	if t.cuda() {
		return 64
	}
	return 2 // a larger one no longer fits a core's cache
}

// lanesPerGPU keeps a GPU busy: while one lane computes, another copies, and a third stores what has come back.
const lanesPerGPU = 3

// WithLanes is the target with n lanes on each GPU, or on the CPU. 0 leaves the number to Lanes.
func (t Target) WithLanes(n int) Target {
	t.lanes = n
	return t
}

// Lanes splits the target into parts that each run a batch of their own: a few for each GPU, or one for each core.
// Cores that never wait for each other are faster than cores that share a batch. Equal lanes can share a session.
// A target that is not split runs on all cores, or on its first GPU.
func (t Target) Lanes() (lanes []Target) {
	if !t.cuda() {
		t.oneCore = true
		// GOMAXPROCS follows the limits of containers and job schedulers; the runtime's own count does not.
		return slices.Repeat([]Target{t}, cmp.Or(t.lanes, runtime.GOMAXPROCS(0)))
	}
	for gpu := range strings.SplitSeq(t.gpus, ",") {
		lane := Target{gpus: gpu, stack: t.stack, precision: t.precision}
		lanes = append(lanes, slices.Repeat([]Target{lane}, cmp.Or(t.lanes, lanesPerGPU))...)
	}
	return lanes
}
