package graph

import "golang.org/x/sys/cpu"

// UsePanels says that our own product has a kernel for this processor's best instructions: AVX2 alone, or AVX-512 with
// 8-bit dot products (VNNI). Elsewhere the runtime's product is used, which gives the same bits.
var UsePanels = !cpu.X86.HasAMXInt8 && (cpu.X86.HasAVX512VNNI || onlyAVX2)

var onlyAVX2 = cpu.X86.HasAVX2 && !cpu.X86.HasAVX512BW && !cpu.X86.HasAVXVNNI

// panel is how many outputs our own product computes at a time.
const panel = 16

// PanelsSize is the length of the Panels of a matrix with so many channels and outputs.
func PanelsSize(channels, outputs int) int { return PaddedDepth(channels) * roundUp(outputs, panel) }

// Panels lays the levels out in the order in which our own product reads them: by panel, then by four channels, then
// by output.
func (m RoundedMatrix) Panels() []float32 {
	panels := make([]float32, PanelsSize(m.Depth, len(m.Steps)))
	for output := range m.Steps {
		row := m.Levels[output*m.Depth:][:m.Depth]
		own := panels[output/panel*panel*m.Depth+output%panel*4:]
		for i := 0; i < m.Depth; i += 4 {
			copy(own[i*panel:], row[i:i+4])
		}
	}
	return panels
}
