package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

// libraryVariable names an ONNX Runtime library to use in place of the pinned one.
const libraryVariable = "MODBIAS_ORT_LIBRARY"

const (
	pinnedVersion  = "1.32.0"
	linuxLibrary   = "libonnxruntime.so." + pinnedVersion
	sharedProvider = "libonnxruntime_providers_shared.so"
	cudaProvider   = "libonnxruntime_providers_cuda.so"
	thisPlatform   = runtime.GOOS + "/" + runtime.GOARCH
	cudaPlatform   = "linux/amd64"
)

func microsoft(project, file, sha256 string, size int64, libraries ...string) wheel {
	return wheel{
		title: "ONNX Runtime", project: project, file: file, sha256: sha256, size: size,
		folder: "onnxruntime/capi", libraries: libraries,
		wayOut: "set " + libraryVariable + " to a library that you have",
	}
}

// runtimeWheels holds each platform's runtime for the CPU. Those for GPUs are in stacks.
var runtimeWheels = map[string]wheel{
	"linux/amd64": microsoft("onnxruntime", "onnxruntime-1.32.0-cp312-cp312-manylinux_2_28_x86_64.whl",
		"99e1074c4b2197accd5073052a465361be17b89c093b8ffb6e6bd8f986c52df8", 27780211, linuxLibrary, sharedProvider),
	"linux/arm64": microsoft("onnxruntime", "onnxruntime-1.32.0-cp312-cp312-manylinux_2_28_aarch64.whl",
		"e36c187006e7a7c8b8d6d57f1a209dd63f52430dca6c282b177718ad6b841054", 23196724, linuxLibrary, sharedProvider),
	"darwin/arm64": microsoft("onnxruntime", "onnxruntime-1.32.0-cp312-cp312-macosx_14_0_arm64.whl",
		"d52510bbbcc880c13b826f7d75cdf33ac5cf0bb864d960000fc29ce73f0cb83e", 22519308, "libonnxruntime.1.32.0.dylib"),
}

// findLibrary returns the path of the runtime for a target, and downloads it on first use.
func findLibrary(ctx context.Context, t Target, offline bool, log io.Writer) (string, error) {
	if path := os.Getenv(libraryVariable); path != "" {
		return path, nil
	}
	w, ok := runtimeWheels[thisPlatform]
	if t.stack != nil {
		w = t.stack.runtime
	} else if !ok {
		return "", fmt.Errorf("no ONNX Runtime is pinned for %s; set %s to a library of version 1.24 or later", thisPlatform, libraryVariable)
	}
	root, err := disk.CachePath()
	if err != nil {
		return "", err
	}
	dir, err := w.install(ctx, root, offline, log)
	return filepath.Join(dir, w.libraries[0]), err
}

// Platform checks that a runtime is pinned for a platform, such as linux/amd64. An empty one stands for this
// machine's or, with cuda, for the one that has CUDA.
func Platform(name string, cuda bool) (string, error) {
	if cuda {
		if cmp.Or(name, cudaPlatform) != cudaPlatform {
			return "", fault.Usagef("CUDA is pinned only for %s; leave --platform out, or use --device cpu", cudaPlatform)
		}
		return cudaPlatform, nil
	}
	name = cmp.Or(name, thisPlatform)
	return name, fault.OneOf("--platform", name, slices.Sorted(maps.Keys(runtimeWheels))...)
}

// Fetch puts a platform's runtime into a folder that can serve as MODBIAS_CACHE there. cuda, unless 0, is
// from CUDAVersion, and adds the runtime for GPUs and NVIDIA's libraries; this machine needs no GPU.
func Fetch(ctx context.Context, dir, platform string, cuda int, log io.Writer) error {
	platform, err := Platform(platform, cuda != 0)
	if err != nil {
		return err
	}
	wheels := []wheel{runtimeWheels[platform]}
	if s := stackFor(1000 * cuda); s != nil {
		wheels = append(wheels, s.runtime)
		wheels = append(wheels, s.nvidia...)
	}
	for _, w := range wheels {
		if _, err := w.install(ctx, dir, false, log); err != nil {
			return err
		}
	}
	return nil
}
