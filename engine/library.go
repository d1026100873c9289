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
	"strings"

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

var runtimeWheels = map[string]wheel{
	"linux/amd64 cpu": microsoft("onnxruntime", "onnxruntime-1.32.0-cp312-cp312-manylinux_2_28_x86_64.whl",
		"99e1074c4b2197accd5073052a465361be17b89c093b8ffb6e6bd8f986c52df8", 27780211, linuxLibrary, sharedProvider),
	"linux/amd64 cuda": microsoft("onnxruntime-gpu", "onnxruntime_gpu-1.32.0-cp312-cp312-manylinux_2_28_x86_64.whl",
		"09637f3e38a1addc308dec5ef825a36eeb786e9615f45ec76aa29909df5cdd36", 251396935, linuxLibrary, sharedProvider, cudaProvider),
	"linux/arm64 cpu": microsoft("onnxruntime", "onnxruntime-1.32.0-cp312-cp312-manylinux_2_28_aarch64.whl",
		"e36c187006e7a7c8b8d6d57f1a209dd63f52430dca6c282b177718ad6b841054", 23196724, linuxLibrary, sharedProvider),
	"darwin/arm64 cpu": microsoft("onnxruntime", "onnxruntime-1.32.0-cp312-cp312-macosx_14_0_arm64.whl",
		"d52510bbbcc880c13b826f7d75cdf33ac5cf0bb864d960000fc29ce73f0cb83e", 22519308, "libonnxruntime.1.32.0.dylib"),
}

func nvidia(title, project, file, sha256 string, size int64, libraries ...string) wheel {
	return wheel{
		title: title, project: project, file: file, sha256: sha256, size: size,
		folder: "nvidia/cu13/lib", libraries: libraries,
		wayOut: "set CUDA_HOME to a CUDA 13 toolkit",
	}
}

// nvidiaWheels holds what the CUDA provider links, each library after those that it links itself. They are of
// CUDA 13.0, which every driver from 580 on runs.
var nvidiaWheels = []wheel{
	nvidia("cudart", "nvidia-cuda-runtime", "nvidia_cuda_runtime-13.0.96-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
		"7f82250d7782aa23b6cfe765ecc7db554bd3c2870c43f3d1821f1d18aebf0548", 2243632, "libcudart.so.13"),
	nvidia("cuBLAS", "nvidia-cublas", "nvidia_cublas-13.1.0.3-py3-none-manylinux_2_27_x86_64.whl",
		"ee8722c1f0145ab246bccb9e452153b5e0515fd094c3678df50b2a0888b8b171", 423133236, "libcublasLt.so.13", "libcublas.so.13"),
	nvidia("cuRAND", "nvidia-curand", "nvidia_curand-10.4.0.35-py3-none-manylinux_2_27_x86_64.whl",
		"1aee33a5da6e1db083fe2b90082def8915f30f3248d5896bcec36a579d941bfc", 59544258, "libcurand.so.10"),
}

// findLibrary returns the path of the runtime for a target, and downloads it on first use.
func findLibrary(ctx context.Context, t Target, offline bool, log io.Writer) (string, error) {
	if path := os.Getenv(libraryVariable); path != "" {
		return path, nil
	}
	kind, _, _ := strings.Cut(t.Device(), ":")
	w, ok := runtimeWheels[thisPlatform+" "+kind]
	if !ok {
		return "", fmt.Errorf("no ONNX Runtime is pinned for %s on %s; set %s to a library of version 1.24 or later", kind, thisPlatform, libraryVariable)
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
	var pinned []string
	for _, key := range slices.Sorted(maps.Keys(runtimeWheels)) {
		if platform, ok := strings.CutSuffix(key, " cpu"); ok {
			pinned = append(pinned, platform)
		}
	}
	name = cmp.Or(name, thisPlatform)
	return name, fault.OneOf("--platform", name, pinned...)
}

// Fetch puts a platform's runtime into a folder that can serve as MODBIAS_CACHE there. With cuda it adds the
// runtime for GPUs and NVIDIA's libraries; this machine needs no GPU.
func Fetch(ctx context.Context, dir, platform string, cuda bool, log io.Writer) error {
	platform, err := Platform(platform, cuda)
	if err != nil {
		return err
	}
	wheels := []wheel{runtimeWheels[platform+" cpu"]}
	if cuda {
		wheels = append(wheels, runtimeWheels[platform+" cuda"])
		wheels = append(wheels, nvidiaWheels...)
	}
	for _, w := range wheels {
		if _, err := w.install(ctx, dir, false, log); err != nil {
			return err
		}
	}
	return nil
}
