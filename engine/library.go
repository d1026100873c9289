package engine

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/atomicfile"
	"github.com/modality-bias-eval/modbias/internal/cache"
	"github.com/modality-bias-eval/modbias/internal/download"
)

// libraryVariable names an ONNX Runtime library to use in place of the pinned one.
const libraryVariable = "MODBIAS_ORT_LIBRARY"

// A wheel is one of Microsoft's builds of ONNX Runtime on PyPI. It is a zip file; no Python is involved.
type wheel struct {
	project, file, sha256 string
	size                  int64
	libraries             []string // under onnxruntime/capi, the main one first
}

const (
	pinnedVersion  = "1.32.0"
	linuxLibrary   = "libonnxruntime.so." + pinnedVersion
	sharedProvider = "libonnxruntime_providers_shared.so"
)

var wheels = map[string]wheel{
	"linux/amd64 cpu": {
		"onnxruntime", "onnxruntime-1.32.0-cp312-cp312-manylinux_2_28_x86_64.whl",
		"99e1074c4b2197accd5073052a465361be17b89c093b8ffb6e6bd8f986c52df8", 27780211, []string{linuxLibrary, sharedProvider},
	},
	"linux/amd64 cuda": {
		"onnxruntime-gpu", "onnxruntime_gpu-1.32.0-cp312-cp312-manylinux_2_28_x86_64.whl",
		"09637f3e38a1addc308dec5ef825a36eeb786e9615f45ec76aa29909df5cdd36", 251396935,
		[]string{linuxLibrary, sharedProvider, "libonnxruntime_providers_cuda.so"},
	},
	"linux/arm64 cpu": {
		"onnxruntime", "onnxruntime-1.32.0-cp312-cp312-manylinux_2_28_aarch64.whl",
		"e36c187006e7a7c8b8d6d57f1a209dd63f52430dca6c282b177718ad6b841054", 23196724, []string{linuxLibrary, sharedProvider},
	},
	"darwin/arm64 cpu": {
		"onnxruntime", "onnxruntime-1.32.0-cp312-cp312-macosx_14_0_arm64.whl",
		"d52510bbbcc880c13b826f7d75cdf33ac5cf0bb864d960000fc29ce73f0cb83e", 22519308, []string{"libonnxruntime.1.32.0.dylib"},
	},
}

// findLibrary returns the path of the runtime for a target, and downloads it on first use.
func findLibrary(ctx context.Context, t Target, offline bool, log io.Writer) (string, error) {
	if path := os.Getenv(libraryVariable); path != "" {
		return path, nil
	}
	kind, _, _ := strings.Cut(t.Device(), ":")
	platform := runtime.GOOS + "/" + runtime.GOARCH + " " + kind
	w, ok := wheels[platform]
	if !ok {
		return "", fmt.Errorf("no ONNX Runtime is pinned for %s; set %s to a library of version 1.24 or later", platform, libraryVariable)
	}
	return w.install(ctx, offline, log)
}

func (w wheel) install(ctx context.Context, offline bool, log io.Writer) (string, error) {
	dir, err := cache.Path("runtime", strings.TrimSuffix(w.file, ".whl"))
	if err != nil {
		return "", err
	}
	main := filepath.Join(dir, w.libraries[0])
	if _, err := os.Stat(main); err == nil {
		return main, nil
	}
	if offline {
		return "", fmt.Errorf("ONNX Runtime is not in %s and downloads are off; copy that folder from a connected machine, or set %s",
			dir, libraryVariable)
	}
	address, err := findOnIndex(ctx, cmp.Or(os.Getenv("PIP_INDEX_URL"), "https://pypi.org/simple"), w.project, w.file)
	if err != nil {
		return "", err
	}

	parent := filepath.Dir(dir)
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", atomicfile.Explain(dir, err)
	}
	staging := atomicfile.TempName(parent)
	defer os.RemoveAll(staging)
	archive := filepath.Join(staging, w.file)
	file := download.File{Name: "ONNX Runtime", URL: address, Size: w.size, Digest: w.sha256}
	if err := atomicfile.Fill(archive, func(f *os.File) error { return file.Into(ctx, f, log) }); err != nil {
		return "", err
	}
	return main, w.unpack(archive, dir)
}

// unpack writes the main library last, so that its presence vouches for the others.
func (w wheel) unpack(archive, dir string) error {
	zipped, err := zip.OpenReader(archive)
	if err != nil {
		return fmt.Errorf("%s: %w", w.file, err)
	}
	defer zipped.Close()
	for _, name := range slices.Backward(w.libraries) {
		err := atomicfile.Write(filepath.Join(dir, name), func(dst io.Writer) error {
			src, err := zipped.Open("onnxruntime/capi/" + name)
			if err != nil {
				return fmt.Errorf("%s: %w", w.file, err)
			}
			defer src.Close()
			_, err = io.Copy(dst, src)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
