package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/modality-bias-eval/modbias/internal/disk"
)

func nvidia13(title, project, file, sha256 string, size int64, libraries ...string) wheel {
	return wheel{
		title: title, project: project, file: file, sha256: sha256, size: size,
		folder: "nvidia/cu13/lib", libraries: libraries, cuda: 13,
		wayOut: "set CUDA_HOME to a CUDA 13 toolkit",
	}
}

func nvidia12(title, name, build, sha256 string, size int64, libraries ...string) wheel {
	return wheel{
		title: title, project: "nvidia-" + strings.ReplaceAll(name, "_", "-") + "-cu12",
		file: "nvidia_" + name + "_cu12-" + build + ".whl", sha256: sha256, size: size,
		folder: "nvidia/" + name + "/lib", libraries: libraries, cuda: 12,
		wayOut: "set CUDA_HOME to a CUDA 12 toolkit with cuDNN 9",
	}
}

// libraryFolders lists where toolkits, conda and pip keep a wheel's libraries. An empty name is the loader's own path.
func (w wheel) libraryFolders() (folders []string) {
	below := func(root string, patterns ...string) {
		if root == "" {
			return
		}
		for _, pattern := range patterns {
			found, _ := filepath.Glob(filepath.Join(root, pattern))
			folders = append(folders, found...)
		}
	}
	pip := "lib/python3*/site-packages/" + w.folder
	below(os.Getenv("CUDA_HOME"), "lib64", "lib")
	below(os.Getenv("CUDA_PATH"), "lib64", "lib")
	folders = append(folders, "")
	below(os.Getenv("VIRTUAL_ENV"), pip)
	below(os.Getenv("CONDA_PREFIX"), "lib", pip)
	below("/usr/local", "cuda/lib64", fmt.Sprintf("cuda-%d*/lib64", w.cuda), pip)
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
	folders := w.libraryFolders()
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

// loadLibraries opens what the provider links, so that the user need not tell the loader where it is.
func (s *stack) loadLibraries(ctx context.Context, offline bool, log io.Writer) error {
	for _, w := range s.nvidia {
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
			return fmt.Errorf("%s in %s cannot be loaded; delete that folder and %s", w.title, dir, s.fetchAdvice())
		}
	}
	return nil
}
