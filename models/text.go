package models

import (
	"cmp"
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/transformer"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// textGraph is one pass. Deleting words moves the later ones, so the masked captions are put together in Go.
func (m *Model) textGraph(s transformer.Scope) {
	g := s.Graph
	length, _ := m.Shape(features.Text)
	ids, positions := g.Input("ids", graph.Int64, graph.Any, length), g.Input("positions", graph.Int64, graph.Any)
	mean, axes := m.basisInputs(g, features.Text)
	pass := m.architecture.Text(s, ids, positions)
	g.Output("embedding", pass.Embedding)
	g.Output("attention", pass.Attention)
	g.Output("tokens", project(g, pass.Tokens, g.Gather(mean, 0, positions), axes))
}

// Texts encodes a batch of captions that were prepared by the model's Tokenizer.
func (e *Encoder) Texts(ctx context.Context, captions []tokens.Caption, basis *features.Basis) ([]features.Item, error) {
	n, length := len(captions), basis.Positions
	pooled := length - 1
	// The last layer computes the pooled position, then as many others as the longest caption has tokens.
	positions := []int64{int64(pooled)}
	var ids []int64
	for _, c := range captions {
		ids = append(ids, e.model.Tokenizer().Frame(c.Words)...)
		for p := len(positions) - 1; p < min(c.Len()+1, pooled); p++ {
			positions = append(positions, int64(p))
		}
	}
	out, err := e.run(ctx, features.Text, basis, engine.Feed(ids, n, length), engine.Feed(positions, len(positions)))
	if err != nil {
		return nil, err
	}

	items := make([]features.Item, n)
	var masked []maskedPass
	for i, c := range captions {
		attention, vectors := part(out[1], i, n), part(out[2], i, n)
		inCore := coreWords(c.Words, attention)
		described := describe(c, attention, inCore)
		it := &items[i]
		*it = features.Item{
			Whole: part(out[0], i, n), Tokens: described,
			Vectors: slices.Concat(vectors[basis.Width:len(described)*basis.Width], vectors[:basis.Width]),
		}
		var core, rest []tokens.Word
		for w, word := range c.Words {
			if inCore[w] {
				core = append(core, word)
			} else {
				rest = append(rest, word)
			}
		}
		if rest != nil {
			masked = append(masked, maskedPass{core, &it.Core}, maskedPass{rest, &it.Rest})
			continue
		}
		// A caption of one word is its own core, and its rest is the same as every other such caption's.
		if it.Core, it.Rest = it.Whole, e.emptyCaption; it.Rest == nil {
			masked = append(masked, maskedPass{nil, &it.Rest}, maskedPass{nil, &e.emptyCaption})
		}
	}
	return items, e.embed(ctx, masked, basis)
}

// maskedPass is some of a caption's words, and the place for their embedding.
type maskedPass struct {
	words []tokens.Word
	into  *[]float32
}

func (e *Encoder) embed(ctx context.Context, passes []maskedPass, basis *features.Basis) error {
	if len(passes) == 0 {
		return nil
	}
	var ids []int64
	for _, p := range passes {
		ids = append(ids, e.model.Tokenizer().Frame(p.words)...)
	}
	pooled := []int64{int64(basis.Positions - 1)}
	out, err := e.run(ctx, features.Text, basis, engine.Feed(ids, len(passes), basis.Positions), engine.Feed(pooled, 1))
	if err != nil {
		return err
	}
	for i, p := range passes {
		*p.into = part(out[0], i, len(passes))
	}
	return nil
}

// coreWords marks the words whose tokens together draw most attention. Function words rank last, or a caption's
// opening "a" or "the" would nearly always be among them.
func coreWords(words []tokens.Word, attention []float32) []bool {
	type candidate struct {
		index int
		score float64
	}
	ranked := make([]candidate, len(words))
	for w, word := range words {
		ranked[w].index = w
		if word.Function {
			ranked[w].score = -2 // below any share of attention
		}
		for _, a := range attention[:len(word.IDs)] {
			ranked[w].score += float64(a)
		}
		attention = attention[len(word.IDs):]
	}
	slices.SortStableFunc(ranked, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	inCore := make([]bool, len(words))
	for _, c := range ranked[:features.CoreSize(len(words))] {
		inCore[c.index] = true
	}
	return inCore
}

// describe lists a caption's tokens: its words', the end mark, and last the pooled position.
func describe(c tokens.Caption, attention []float32, inCore []bool) []features.Token {
	var out []features.Token
	for w, word := range c.Words {
		for range word.IDs {
			out = append(out, features.Token{Position: len(out), InCore: inCore[w], Start: word.Start, End: word.End})
		}
	}
	pooled := len(attention) - 1
	if len(out) < pooled {
		out = append(out, features.Token{Position: len(out)})
	}
	out = append(out, features.Token{Position: pooled})
	for t := range out {
		out[t].Attention = attention[out[t].Position]
	}
	return out
}
