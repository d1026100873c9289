package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// cudaState is what the machine offers of CUDA.
type cudaState struct {
	present bool // a GPU is there, whether or not it works
	driver  bool
	status  int // what starting the driver returned
	version int // the newest CUDA that the driver supports, as 1000*major + 10*minor
	devices int
	missing []string // libraries that are not on the machine, and may not be downloaded

	capabilities []capability // of each device
	unpinned     string       // the platform, if it has no pinned runtime for GPUs
	own          *ownRuntime  // nil if the runtime is a pinned one
}

const cudaNoDevice = 100

func probeCUDA(offline bool) cudaState {
	state := probeDriver()
	state.own = inspectOwn()
	if thisPlatform != cudaPlatform {
		state.unpinned = thisPlatform
	}
	if !offline || state.own != nil || state.usable(0) != nil {
		return state
	}
	for _, w := range state.stack().nvidia {
		if w.load() == "" {
			state.missing = append(state.missing, w.libraries...)
		}
	}
	if state.stack().runtime.cached() == "" {
		state.missing = append(state.missing, cudaProvider)
	}
	return state
}

// stack is the pinned one that suits the driver. It is not nil if a GPU is usable with a pinned runtime.
func (s cudaState) stack() *stack { return stackFor(s.version) }

func (s cudaState) usable(ordinal int) error {
	switch {
	case !s.driver:
		return errors.New("the NVIDIA driver (libcuda.so.1) was not found; install driver 535 or later, or add its folder to LD_LIBRARY_PATH")
	case s.status != 0 && s.status != cudaNoDevice:
		return fmt.Errorf("the NVIDIA driver does not start (CUDA error %d); check it with nvidia-smi", s.status)
	case ordinal >= s.devices:
		return fmt.Errorf("the NVIDIA driver sees %d GPUs, counted from 0; check nvidia-smi and CUDA_VISIBLE_DEVICES", s.devices)
	case s.own != nil && s.own.cpuOnly:
		return fmt.Errorf("%s has no %s beside it; set %s to a runtime for CUDA", s.own.path, cudaProvider, libraryVariable)
	case s.own != nil:
		return nil
	case s.unpinned != "":
		return fmt.Errorf("no runtime for GPUs is pinned for %s; set %s to one that was built for it", s.unpinned, libraryVariable)
	case s.stack() == nil:
		return fmt.Errorf("the NVIDIA driver supports CUDA %s and 12 is needed; install driver 535 or later, or set %s to a runtime for that CUDA", s.release(), libraryVariable)
	case len(s.missing) > 0:
		return fmt.Errorf("the libraries %s were not found and downloads are off; %s", strings.Join(s.missing, ", "), s.stack().fetchAdvice())
	}
	return nil
}

// ready says why the model cannot run on all of some GPUs, or is nil.
func (s cudaState) ready(ordinals ...int) error {
	for _, ordinal := range ordinals {
		if err := s.usable(ordinal); err != nil {
			return err
		}
		if err := s.checkKernels(ordinal); err != nil {
			return err
		}
	}
	return nil
}

func (s cudaState) release() string { return fmt.Sprintf("%d.%d", s.version/1000, s.version%1000/10) }

// GPUs describes the machine's GPUs, and is empty if there are none. The error says why none can be used.
func GPUs() (string, error) {
	s := probeCUDA(false)
	if !s.present {
		return "", s.usable(0)
	}
	return fmt.Sprintf("%d found, with a driver for CUDA %s", s.devices, s.release()), s.usable(0)
}

// WantsCUDA tells whether this machine has a GPU, sound or not, and is of the platform for which CUDA is pinned.
func WantsCUDA() bool { return thisPlatform == cudaPlatform && probeDriver().present }

// CUDALibraries says where each of NVIDIA's libraries is loaded from, or names those that are missing.
func CUDALibraries() (string, error) {
	s := probeCUDA(false)
	if s.own != nil {
		return "left to the runtime in " + libraryVariable, nil
	}
	if s.unpinned != "" {
		return "none are pinned for " + s.unpinned, nil
	}
	pinned := cmp.Or(s.stack(), stacks[0])
	var found, missing []string
	for _, w := range pinned.nvidia {
		if from := w.load(); from == "" {
			missing = append(missing, w.libraries...)
		} else {
			found = append(found, w.title+" from "+from)
		}
	}
	if missing != nil {
		return "", fmt.Errorf("%s not found; %s, or %s", strings.Join(missing, ", "), pinned.fetchAdvice(), pinned.nvidia[0].wayOut)
	}
	return strings.Join(found, "; "), nil
}
