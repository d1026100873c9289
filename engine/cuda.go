package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/modality-bias-eval/modbias/internal/disk"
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
}

const (
	cudaNeeded   = 13000
	cudaNoDevice = 100
	fetchAdvice  = "run modbias fetch --device cuda on a connected machine and set MODBIAS_CACHE to a copy of its folder"
)

func probeCUDA(offline bool) cudaState {
	state := probeDriver()
	if !offline || state.usable(0) != nil {
		return state
	}
	for _, w := range nvidiaWheels {
		if w.load() == "" {
			state.missing = append(state.missing, w.libraries...)
		}
	}
	gpuRuntime := runtimeWheels[cudaPlatform+" cuda"]
	if os.Getenv(libraryVariable) == "" && gpuRuntime.cached() == "" {
		state.missing = append(state.missing, cudaProvider)
	}
	return state
}

func (s cudaState) usable(ordinal int) error {
	switch {
	case !s.driver:
		return errors.New("the NVIDIA driver (libcuda.so.1) was not found; install driver 580 or later")
	case s.status != 0 && s.status != cudaNoDevice:
		return fmt.Errorf("the NVIDIA driver does not start (CUDA error %d); check it with nvidia-smi", s.status)
	case ordinal >= s.devices:
		return fmt.Errorf("the NVIDIA driver sees %d GPUs, counted from 0; check nvidia-smi and CUDA_VISIBLE_DEVICES", s.devices)
	case s.version < cudaNeeded:
		return fmt.Errorf("the NVIDIA driver supports CUDA %s and 13 is needed; install driver 580 or later", s.release())
	case len(s.missing) > 0:
		return fmt.Errorf("the libraries %s were not found and downloads are off; %s", strings.Join(s.missing, ", "), fetchAdvice)
	}
	return nil
}

// ready says why the model cannot run on all of some GPUs, or is nil.
func (s cudaState) ready(ordinals ...int) error {
	for _, ordinal := range ordinals {
		if err := cmp.Or(s.usable(ordinal), s.checkKernels(ordinal)); err != nil {
			return err
		}
	}
	return nil
}

func (s cudaState) release() string { return fmt.Sprintf("%d.%d", s.version/1000, s.version%1000/10) }

// libraryFolders lists where toolkits, conda and pip keep CUDA's libraries. An empty name is the loader's own path.
func libraryFolders() (folders []string) {
	below := func(root string, patterns ...string) {
		if root == "" {
			return
		}
		for _, pattern := range patterns {
			found, _ := filepath.Glob(filepath.Join(root, pattern))
			folders = append(folders, found...)
		}
	}
	const pip = "lib/python3*/site-packages/nvidia/cu13/lib"
	below(os.Getenv("CUDA_HOME"), "lib64", "lib")
	below(os.Getenv("CUDA_PATH"), "lib64", "lib")
	folders = append(folders, "")
	below(os.Getenv("VIRTUAL_ENV"), pip)
	below(os.Getenv("CONDA_PREFIX"), "lib", pip)
	below("/usr/local", "cuda/lib64", "cuda-13*/lib64", pip)
	return folders
}

// origins holds where each wheel's libraries were loaded from. After that, the loader finds them by name alone.
var origins sync.Map

// load opens a wheel's libraries from the cache, a toolkit or the loader's own path, and returns where it found them,
// or "" if nowhere. Any library of the right file name will do, since the name holds its major version.
func (w wheel) load() (from string) {
	if from, ok := origins.Load(w.file); ok {
		return fmt.Sprint(from)
	}
	folders := libraryFolders()
	if fetched := w.cached(); fetched != "" {
		folders = slices.Insert(folders, 0, fetched)
	}
	for _, dir := range folders {
		// cuBLAS and cuBLASLt must come from one place, and a library cannot be unloaded, so all must be there first.
		if dir != "" && !w.allIn(dir) {
			continue
		}
		fails := func(name string) bool { return !loadLibrary(filepath.Join(dir, name)) }
		if slices.ContainsFunc(w.libraries, fails) {
			continue
		}
		from = cmp.Or(dir, "the system")
		origins.Store(w.file, from)
		return from
	}
	return ""
}

// loadCUDALibraries opens what the provider links, so that the user need not tell the loader where it is.
func loadCUDALibraries(ctx context.Context, offline bool, log io.Writer) error {
	for _, w := range nvidiaWheels {
		if w.load() != "" {
			continue
		}
		root, err := disk.CachePath()
		if err != nil {
			return err
		}
		dir, err := w.install(ctx, root, offline, log)
		if err != nil {
			return err
		}
		if w.load() == "" {
			return fmt.Errorf("%s in %s cannot be loaded; delete that folder and %s", w.title, dir, fetchAdvice)
		}
	}
	return nil
}

// GPUs describes the machine's GPUs, and is empty if there are none. The error says why none can be used.
func GPUs() (string, error) {
	s := probeDriver()
	if !s.present {
		return "", s.usable(0)
	}
	return fmt.Sprintf("%d found, with a driver for CUDA %s", s.devices, s.release()), s.usable(0)
}

// CUDALibraries says where each of NVIDIA's libraries is loaded from, or names those that are missing.
func CUDALibraries() (string, error) {
	var found, missing []string
	for _, w := range nvidiaWheels {
		if from := w.load(); from == "" {
			missing = append(missing, w.libraries...)
		} else {
			found = append(found, w.title+" from "+from)
		}
	}
	if missing != nil {
		return "", fmt.Errorf("%s not found; %s, or set CUDA_HOME to a CUDA 13 toolkit", strings.Join(missing, ", "), fetchAdvice)
	}
	return strings.Join(found, "; "), nil
}
