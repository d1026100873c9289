package engine

import (
	"fmt"
	"slices"
	"strings"
)

// A capability is a GPU's generation, as 10 × major + minor. It is 0 if unknown.
type capability int

func (c capability) String() string { return fmt.Sprintf("%d.%d", c/10, c%10) }

// runs tells whether a GPU can run kernels that were compiled for another: they serve later ones of the same major.
func (c capability) runs(kernels capability) bool { return c/10 == kernels/10 && c >= kernels }

// checkKernels refuses a GPU on which the pinned provider would load the model, and then fail in its first kernel.
// A user's own runtime may have any kernels.
func (s cudaState) checkKernels(ordinal int) error {
	if ordinal >= len(s.capabilities) || s.own != nil {
		return nil
	}
	gpu, pinned := s.capabilities[ordinal], s.stack()
	if gpu == 0 || slices.ContainsFunc(pinned.kernels, gpu.runs) {
		return nil
	}
	var known []string
	for _, kernels := range pinned.kernels {
		known = append(known, kernels.String())
	}
	return fmt.Errorf("GPU %d has compute capability %s, and ONNX Runtime %s has kernels only for %s; use another GPU, or set %s to a runtime that was built for this one",
		ordinal, gpu, pinned.version, strings.Join(known, ", "), libraryVariable)
}
