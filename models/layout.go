package models

import (
	"slices"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/clip"
	"github.com/modality-bias-eval/modbias/models/siglip"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// A layout is how a batch of captions lies in a text tower.
type layout interface {
	// tower declares the inputs and builds the tower. positions holds those of the pass's tokens.
	tower(s transformer.Scope) (pass transformer.Pass, positions graph.Value)
	// feed lays out framed captions. lengths counts the tokens of their words, and is nil if only embeddings are wanted.
	feed(frames [][]int64, lengths []int) textBatch
}

type textBatch struct {
	inputs []engine.Input
	slots  [][]slot // for each caption: its words' tokens, any end mark, and last the pooled position
	flops  float64
}

// slot is a token's position in its caption, and its row in the tower's output.
type slot struct{ position, row int }

// padded is the layout of a tower that attends to its padding, and pools the last position.
type padded struct{ *siglip.Model }

func (p padded) tower(s transformer.Scope) (transformer.Pass, graph.Value) {
	ids := s.Graph.Input("ids", graph.Int64, graph.Any, p.Towers().Text.Positions)
	positions := s.Graph.Input("positions", graph.Int64, graph.Any)
	return p.Text(s, ids, positions), positions
}

func (p padded) feed(frames [][]int64, lengths []int) (b textBatch) {
	c := p.Towers().Text
	// The last layer computes the pooled position, then as many others as the longest caption has tokens.
	pooled := c.Positions - 1
	positions := []int64{int64(pooled)}
	for _, length := range lengths {
		for at := len(positions) - 1; at < min(length+1, pooled); at++ {
			positions = append(positions, int64(at))
		}
	}
	for i, length := range lengths {
		var slots []slot
		for at := range min(length+1, pooled) {
			slots = append(slots, slot{at, i*len(positions) + 1 + at})
		}
		b.slots = append(b.slots, append(slots, slot{pooled, i * len(positions)}))
	}
	b.inputs = []engine.Input{engine.Feed(slices.Concat(frames...), len(frames), c.Positions), engine.Feed(positions, len(positions))}
	b.flops = float64(len(frames)) * stackFLOPs(c.Config, c.Positions, len(positions))
	return b
}

// packed is the layout of a causal tower. Its captions lie end to end, each between a start and an end mark.
type packed struct{ *clip.Model }

func (p packed) tower(s transformer.Scope) (transformer.Pass, graph.Value) {
	g := s.Graph
	ids, positions := g.Input("ids", graph.Int64, graph.Any), g.Input("positions", graph.Int64, graph.Any)
	packing := transformer.Packing{
		Rows: g.Input("rows", graph.Int64, graph.Any, graph.Any), Places: g.Input("places", graph.Int64, graph.Any),
		Last: g.Input("last", graph.Int64, graph.Any, 1), Mask: g.Input("mask", graph.Float32, graph.Any, graph.Any),
	}
	packing.Ends = g.Gather(positions, 0, packing.Last)
	return p.Text(s, ids, positions, packing), positions
}

func (p packed) feed(frames [][]int64, _ []int) (b textBatch) {
	n, longest := len(frames), 0
	for _, frame := range frames {
		longest = max(longest, len(frame))
	}
	var positions, places, last []int64
	const hidden = -3e4 // leaves no attention, and is finite in fp16
	rows, mask := make([]int64, n*longest), slices.Repeat([]float32{hidden}, longest*longest)
	for at := range longest {
		clear(mask[at*longest:][:at+1])
	}
	for i, frame := range frames {
		var slots []slot
		for at := range frame {
			row, place := len(places), i*longest+at
			rows[place] = int64(row)
			positions, places, slots = append(positions, int64(at)), append(places, int64(place)), append(slots, slot{at, row})
		}
		// The start mark sees nothing before it, so it is the same in every caption.
		b.slots, last = append(b.slots, slots[1:]), append(last, int64(len(places)-1))
		b.flops += stackFLOPs(p.Towers().Text.Config, len(frame), len(frame))
	}
	b.inputs = []engine.Input{
		engine.Feed(slices.Concat(frames...), len(places)), engine.Feed(positions, len(places)),
		engine.Feed(rows, n, longest), engine.Feed(places, len(places)), engine.Feed(last, n, 1), engine.Feed(mask, longest, longest),
	}
	return b
}
