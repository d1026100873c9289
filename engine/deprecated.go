package engine

import "context"

// Run feeds the inputs and returns the outputs, both in the order of their declaration. It stops early when ctx ends.
//
// Deprecated: use RunNamed, whose callers need not change when a graph gains an input or an output.
func (s *Session) Run(ctx context.Context, inputs ...Input) ([][]float32, error) {
	return s.runInOrder(ctx, inputs)
}
