package engine

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// A capability is a GPU's generation, as 10 × major + minor. It is 0 if unknown.
type capability int

func (c capability) String() string { return fmt.Sprintf("%d.%d", c/10, c%10) }

// pinnedKernels lists what the pinned provider was compiled for. It has no PTX, from which a driver could compile others.
var pinnedKernels = []capability{75, 80, 86, 89, 90, 120}

// runs tells whether a GPU can run kernels that were compiled for another: they serve later ones of the same major.
func (c capability) runs(kernels capability) bool { return c/10 == kernels/10 && c >= kernels }

// checkKernels refuses a GPU on which the pinned provider would load the model, and then fail in its first kernel.
// A user's own runtime may have any kernels.
func (s cudaState) checkKernels(ordinal int) error {
	if ordinal >= len(s.capabilities) || os.Getenv(libraryVariable) != "" {
		return nil
	}
	gpu := s.capabilities[ordinal]
	if gpu == 0 || slices.ContainsFunc(pinnedKernels, gpu.runs) {
		return nil
	}
	var known []string
	for _, kernels := range pinnedKernels {
		known = append(known, kernels.String())
	}
	return fmt.Errorf("GPU %d has compute capability %s, and ONNX Runtime %s has kernels only for %s; use another GPU, or set %s to a runtime that was built for this one",
		ordinal, gpu, pinnedVersion, strings.Join(known, ", "), libraryVariable)
}
