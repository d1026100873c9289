package transformer

import (
	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/engine/graph"
)

// A Layout declares a text tower's inputs when the graph is built, and fills them for each batch.
type Layout interface {
	// Build declares the inputs and builds the tower. positions says where each of the pass's tokens is in its caption.
	Build(s Scope) (pass Pass, positions graph.Value)
	// Feed lays out captions that the tokenizer has framed. lengths counts the tokens of each caption's words. It is
	// nil if only embeddings are wanted, and no tokens.
	Feed(frames [][]int64, lengths []int) Batch
}

// Batch is some captions, ready for the tower.
type Batch struct {
	Inputs map[string]engine.Input
	// Slots finds each caption's tokens in the tower's output: those of its words, any end mark, and last the one
	// that the embedding is taken from.
	Slots [][]Slot
	FLOPs float64
}

// Slot is a token's position in its caption, and its row in the tower's output.
type Slot struct{ Position, Row int }
