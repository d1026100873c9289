package engine

import (
	"debug/elf"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// ownRuntime is what can be told of a user's own runtime without loading it. It may have been built for any CUDA,
// GPU and platform, so the pinned runtimes' limits are not held against it.
type ownRuntime struct {
	path    string
	cpuOnly bool
	links   *stack // with the CUDA that it was built for; nil if that is another, or unknown
}

// inspectOwn gives nil if the user has named no runtime.
func inspectOwn() *ownRuntime {
	own := &ownRuntime{path: os.Getenv(libraryVariable)}
	if own.path == "" {
		return nil
	}
	resolved, err := filepath.EvalSymlinks(own.path)
	if err != nil { // a bare name, which only the loader can find
		return own
	}
	// The runtime looks for its providers in its own folder.
	provider, err := elf.Open(filepath.Join(filepath.Dir(own.path), cudaProvider))
	if err != nil {
		provider, err = elf.Open(filepath.Join(filepath.Dir(resolved), cudaProvider))
	}
	if err != nil {
		own.cpuOnly = errors.Is(err, fs.ErrNotExist)
		return own
	}
	defer provider.Close()
	linked, _ := provider.ImportedLibraries() // the loader will say what is wrong with a damaged file
	for _, s := range stacks {
		cudart := s.nvidia[0].libraries[0]
		if slices.Contains(linked, cudart) {
			own.links = s
		}
	}
	return own
}

// preload opens those of NVIDIA's libraries that are at hand. The rest are left to the loader, since the runtime may
// bring its own, or not need them.
func (o *ownRuntime) preload() {
	if o.links == nil {
		return
	}
	for _, w := range o.links.nvidia {
		w.load()
	}
}
