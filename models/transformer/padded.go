package transformer

import (
	"slices"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/engine/graph"
)

// Padded gives every caption the full length. It suits a tower that attends to its padding, and takes the
// embedding from the last position.
type Padded struct {
	Config TextConfig
	// Tower reads ids, [batch, position], and gives the tokens at the given positions, the first of which it pools.
	Tower func(s Scope, ids, positions graph.Value) Pass
}

// Build implements Layout.
func (p Padded) Build(s Scope) (Pass, graph.Value) {
	ids := s.Graph.Input("ids", graph.Int64, graph.Any, p.Config.Positions)
	positions := s.Graph.Input("positions", graph.Int64, graph.Any)
	return p.Tower(s, ids, positions), positions
}

// Feed implements Layout. Nothing reads the padding's tokens, so the last layer is asked only for the pooled
// position and then for as many others as the longest caption has.
func (p Padded) Feed(frames [][]int64, lengths []int) Batch {
	pooled := p.Config.Positions - 1
	kept := make([]int, len(lengths))
	longest := 0
	for i, length := range lengths {
		kept[i] = min(length+1, pooled) // with the end mark, unless that is the pooled position
		longest = max(longest, kept[i])
	}
	positions := []int64{int64(pooled)}
	for at := range longest {
		positions = append(positions, int64(at))
	}

	slots := make([][]Slot, len(lengths))
	for i := range slots {
		pooledRow := i * len(positions)
		for at := range kept[i] {
			slots[i] = append(slots[i], Slot{at, pooledRow + 1 + at})
		}
		slots[i] = append(slots[i], Slot{pooled, pooledRow})
	}
	return Batch{
		Inputs: map[string]engine.Input{
			"ids":       engine.Feed(slices.Concat(frames...), len(frames), p.Config.Positions),
			"positions": engine.Feed(positions, len(positions)),
		},
		Slots: slots,
		FLOPs: float64(len(frames)) * StackFLOPs(p.Config.Config, p.Config.Positions, len(positions)),
	}
}
