package models

import (
	"cmp"
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/transformer"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// textGraph is one pass. Deleting words moves the later ones, so the masked captions are put together in Go.
func (m *Model) textGraph(s transformer.Scope) {
	g := s.Graph
	pass, positions := m.layout.tower(s)
	mean, axes := m.basisInputs(g, features.Text)
	g.Output("embedding", pass.Embedding)
	g.Output("attention", pass.Attention)
	g.Output("tokens", project(g, pass.Tokens, g.Gather(mean, 0, positions), axes))
}

// Texts encodes a batch of captions that were prepared by the model's Tokenizer.
func (e *Encoder) Texts(ctx context.Context, captions []tokens.Caption, basis *features.Basis) ([]features.Item, error) {
	n := len(captions)
	words, lengths := make([][]tokens.Word, n), make([]int, n)
	for i, c := range captions {
		words[i], lengths[i] = c.Words, c.Len()
	}
	out, slots, err := e.pass(ctx, words, lengths, basis)
	if err != nil {
		return nil, err
	}
	items := make([]features.Item, n)
	for i, c := range captions {
		it, attention := &items[i], part(out[1], i, n)
		it.Whole = part(out[0], i, n)
		for _, s := range slots[i] {
			it.Tokens = append(it.Tokens, features.Token{Position: s.position, Attention: attention[s.position]})
			it.Vectors = append(it.Vectors, out[2][s.row*basis.Width:][:basis.Width]...)
		}
		rest := it.Tokens
		for w, inCore := range coreWords(c.Words, attention[slots[i][0].position:]) {
			word := c.Words[w]
			for t := range word.IDs {
				rest[t].InCore, rest[t].Start, rest[t].End = inCore, word.Start, word.End
			}
			rest = rest[len(word.IDs):]
		}
	}
	if e.wholeOnly {
		return items, nil
	}
	return items, e.mask(ctx, words, items, basis)
}

func (e *Encoder) pass(ctx context.Context, words [][]tokens.Word, lengths []int, basis *features.Basis) ([][]float32, [][]slot, error) {
	frames := make([][]int64, len(words))
	for i := range frames {
		frames[i] = e.model.Tokenizer().Frame(words[i])
	}
	batch := e.model.layout.feed(frames, lengths)
	out, err := e.run(ctx, features.Text, basis, batch.inputs...)
	e.count(len(frames), batch.flops)
	return out, batch.slots, err
}

// mask fills in the embeddings of each caption's core words, and of its others.
func (e *Encoder) mask(ctx context.Context, captions [][]tokens.Word, items []features.Item, basis *features.Basis) (err error) {
	var (
		parts [][]tokens.Word
		into  []*[]float32
	)
	for i, words := range captions {
		it, at := &items[i], 0
		var core, rest []tokens.Word
		for _, word := range words {
			if it.Tokens[at].InCore {
				core = append(core, word)
			} else {
				rest = append(rest, word)
			}
			at += len(word.IDs)
		}
		if rest != nil {
			parts, into = append(parts, core, rest), append(into, &it.Core, &it.Rest)
			continue
		}
		// A caption of one word is its own core, and its rest is the same as every other such caption's.
		it.Core = it.Whole
		if it.Rest, err = e.embedEmpty(ctx, basis); err != nil {
			return err
		}
	}
	if parts == nil {
		return nil
	}
	out, _, err := e.pass(ctx, parts, nil, basis)
	if err != nil {
		return err
	}
	for i, embedding := range into {
		*embedding = part(out[0], i, len(into))
	}
	return nil
}

func (e *Encoder) embedEmpty(ctx context.Context, basis *features.Basis) ([]float32, error) {
	e.emptying.Lock()
	defer e.emptying.Unlock()
	if e.emptyCaption == nil {
		out, _, err := e.pass(ctx, [][]tokens.Word{nil}, nil, basis)
		if err != nil {
			return nil, err
		}
		e.emptyCaption = out[0]
	}
	return e.emptyCaption, nil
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
