package models

import "math"

// LargestBatch is the most inputs that a forward pass on a GPU may take. CUDA's kernels count a tensor's elements in
// 32 bits, and past that they give wrong results without an error.
func (m *Model) LargestBatch() int {
	towers := m.architecture.Towers()
	vision, text := towers.Vision, towers.Text
	// The two masked passes run as one: each has its own class token, and a caption's have the full length.
	rows := vision.Patches() + 2*m.architecture.ClassTokens()
	largest := max(
		3*vision.Size*vision.Size,
		rows*max(vision.Hidden, vision.Intermediate, vision.Heads*rows),
		2*text.Positions*max(text.Hidden, text.Intermediate, text.Heads*text.Positions),
	)
	return max(1, math.MaxInt32/largest)
}
