package engine

import (
	"context"
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/modality-bias-eval/modbias/engine/internal/operators"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/progress"
)

// Runtime is ONNX Runtime, loaded and bound to a target.
type Runtime struct {
	Target  Target
	Version string
	// Trace, unless empty, starts the name of a file to which each session writes the time of every node, when it closes.
	Trace string

	frugal bool
}

// Frugal is the same runtime, with sessions that take only the GPU memory that they need. By default they take
// twice as much each time, to ask less often.
func (r *Runtime) Frugal() *Runtime {
	frugal := *r
	frugal.frugal = true
	return &frugal
}

// Reference is the same runtime and device in fp32.
func (r *Runtime) Reference() *Runtime {
	t := r.Target
	t.precision = nil
	t.oneCore = false
	return &Runtime{Target: t, Version: r.Version, frugal: r.frugal}
}

// Pinned says that this is the newest version that modbias downloads. CUDA 12's is older, and a user's own may be.
func (r *Runtime) Pinned() bool { return r.Version == pinnedVersion }

// loaded is the library in this process. The binding holds one at a time, and it stays until the process ends.
var loaded struct {
	sync.Mutex
	path string
	cuda bool
}

// Start loads ONNX Runtime. On first use it downloads it, unless offline, and shows progress on log, which may be nil.
func Start(ctx context.Context, t Target, offline bool, log io.Writer) (*Runtime, error) {
	loaded.Lock()
	defer loaded.Unlock()
	if loaded.path == "" {
		path, err := findLibrary(ctx, t, offline, log)
		if err != nil {
			return nil, err
		}
		// Telemetry is on by default and writes a device id as soon as the environment exists.
		if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
			return nil, err
		}
		ort.SetSharedLibraryPath(path)
		// Errors come back as values, so the runtime's own log would only repeat them.
		if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil {
			return nil, fault.Errorf(err, "cannot load ONNX Runtime (%s); delete %s if it is a damaged download, or set %s to a library of version 1.24 or later",
				oneLine(err), path, libraryVariable)
		}
		if err := ort.DisableTelemetry(); err != nil {
			_ = ort.DestroyEnvironment() // or the next Start could not make its own
			return nil, fmt.Errorf("cannot turn ONNX Runtime's telemetry off: %w", err)
		}
		if err := operators.Register(path); err != nil {
			_ = ort.DestroyEnvironment()
			return nil, fmt.Errorf("cannot add the 8-bit operators to %s: %w; set %s to a library of version 1.24 or later", path, err, libraryVariable)
		}
		loaded.path = path
		loaded.cuda = t.cuda() || os.Getenv(libraryVariable) != ""
	}
	if t.cuda() && !loaded.cuda {
		return nil, fmt.Errorf("this process has loaded ONNX Runtime for the CPU and cannot switch to %s; use the GPU first, or in another process", t.Device())
	}
	if t.cuda() {
		if err := t.startCUDA(ctx, offline, log); err != nil {
			return nil, err
		}
	}
	return &Runtime{Target: t, Version: ort.GetVersion()}, nil
}

// startCUDA readies what the provider needs before its first session.
func (t Target) startCUDA(ctx context.Context, offline bool, log io.Writer) error {
	ordinals, _ := parseGPUs(t.gpus) // Choose has written them
	for _, ordinal := range ordinals {
		if status := sleepWhileWaiting(ordinal); status != 0 {
			progress.Note(log, "warning: threads will spin while they wait for cuda:%d (CUDA error %d); --lanes 1 leaves more cores to decode", ordinal, status)
		}
	}
	if t.stack != nil {
		return t.stack.loadLibraries(ctx, offline, log)
	}
	if own := inspectOwn(); own != nil {
		own.preload()
	}
	return nil
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }

// configure sets a session up for the target.
func (r *Runtime) configure(options *ort.SessionOptions, weightsDir string, ownOperators bool) error {
	entries := map[string]string{
		"session.model_external_initializers_file_folder_path": weightsDir,
		// Idle workers would otherwise spin on the cores that decode the next batch.
		"session.force_spinning_stop": "1",
	}
	if r.Target.cuda() {
		entries["session.disable_cpu_ep_fallback"] = "1"
	}
	if r.Target.cuda() && !r.Pinned() {
		// Older runtimes would fuse a sum and a norm into a kernel that overflows in fp16, and then gives zeros.
		entries["optimization.disable_specified_optimizers"] = "SkipLayerNormFusion"
	}
	for key, value := range entries {
		if err := options.AddSessionConfigEntry(key, value); err != nil {
			return err
		}
	}
	if r.Trace != "" {
		if err := options.EnableProfiling(r.Trace); err != nil {
			return err
		}
	}
	threads := runtime.GOMAXPROCS(0)
	if r.Target.oneCore || r.Target.cuda() {
		threads = 1
	}
	if err := options.SetIntraOpNumThreads(threads); err != nil {
		return err
	}
	if r.Target.cuda() {
		return r.configureCUDA(options)
	}
	if !ownOperators {
		return nil
	}
	return operators.Offer(nativeOptions(options))
}

// nativeOptions is the runtime's own object within the binding's, which has no method that adds operators.
// The field is private, so the tests of the 8-bit operators fail on a binding that has renamed it.
func nativeOptions(options *ort.SessionOptions) unsafe.Pointer {
	return reflect.ValueOf(options).Elem().FieldByName("o").UnsafePointer()
}

func (r *Runtime) configureCUDA(options *ort.SessionOptions) error {
	cuda, err := ort.NewCUDAProviderOptions()
	if err != nil {
		return err
	}
	defer cuda.Destroy()
	settings := map[string]string{
		"device_id": strings.TrimPrefix(r.Target.Lanes()[0].gpus, "cuda:"),
		// TF32 would give fp32 the mantissa of fp16, and ties in attention change which patches form the core.
		"use_tf32": "0",
	}
	if r.Pinned() { // no node needs cuDNN, but an older runtime may not know the option
		settings["enable_cudnn"] = "0"
	}
	if r.frugal {
		settings["arena_extend_strategy"] = "kSameAsRequested"
		// A second pass of the same shape would ask for one block for all its tensors, on top of what the first took.
		if err := options.SetMemPattern(false); err != nil {
			return err
		}
	}
	if err := cuda.Update(settings); err != nil {
		return err
	}
	return options.AppendExecutionProviderCUDA(cuda)
}
