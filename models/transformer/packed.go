package transformer

import (
	"slices"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/engine/graph"
)

// Packed puts captions end to end, each between a start and an end mark, with no padding. It suits a causal tower,
// in which a token sees only those before it.
type Packed struct {
	Config TextConfig
	// Tower reads ids and positions, both [row], and pools each caption's last row.
	Tower func(s Scope, ids, positions graph.Value, p Packing) Pass
}

// Build implements Layout.
func (p Packed) Build(s Scope) (Pass, graph.Value) {
	g := s.Graph
	ids := g.Input("ids", graph.Int64, graph.Any)
	positions := g.Input("positions", graph.Int64, graph.Any)
	packing := Packing{
		Rows:   g.Input("rows", graph.Int64, graph.Any, graph.Any),
		Places: g.Input("places", graph.Int64, graph.Any),
		Last:   g.Input("last", graph.Int64, graph.Any, 1),
		Mask:   g.Input("mask", graph.Float32, graph.Any, graph.Any),
	}
	packing.Ends = g.Gather(positions, 0, packing.Last)
	return p.Tower(s, ids, positions, packing), positions
}

// Feed implements Layout. transformer.Packing explains the inputs.
func (p Packed) Feed(frames [][]int64, _ []int) Batch {
	longest := 0
	for _, frame := range frames {
		longest = max(longest, len(frame))
	}
	var b Batch
	var positions, places, last []int64
	rows := make([]int64, len(frames)*longest)
	for i, frame := range frames {
		var slots []Slot
		for at := range frame {
			row := len(places)
			place := i*longest + at
			rows[place] = int64(row)
			places = append(places, int64(place))
			positions = append(positions, int64(at))
			slots = append(slots, Slot{at, row})
		}
		last = append(last, int64(len(places)-1))
		// The start mark is left out: it sees nothing before it, so it is the same in every caption.
		b.Slots = append(b.Slots, slots[1:])
		b.FLOPs += StackFLOPs(p.Config.Config, len(frame), len(frame))
	}
	b.Inputs = map[string]engine.Input{
		"ids":       engine.Feed(slices.Concat(frames...), len(places)),
		"positions": engine.Feed(positions, len(places)),
		"rows":      engine.Feed(rows, len(frames), longest),
		"places":    engine.Feed(places, len(places)),
		"last":      engine.Feed(last, len(frames), 1),
		"mask":      engine.Feed(causalMask(longest), longest, longest),
	}
	return b
}

// causalMask is added to attention's scores, and hides from each of n positions those that come after it.
func causalMask(n int) []float32 {
	const hidden = -3e4 // leaves no attention, and is finite in fp16
	mask := slices.Repeat([]float32{hidden}, n*n)
	for at := range n {
		clear(mask[at*n:][:at+1])
	}
	return mask
}
