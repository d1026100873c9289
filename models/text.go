package models

import (
	"cmp"
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/transformer"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// Texts encodes a batch of captions that were prepared by the model's Tokenizer.
func (e *Encoder) Texts(ctx context.Context, captions []tokens.Caption, basis *features.Basis) ([]features.Item, error) {
	n := len(captions)
	words := make([][]tokens.Word, n)
	lengths := make([]int, n)
	for i, c := range captions {
		words[i] = c.Words
		lengths[i] = c.Len()
	}
	batch := e.model.feedCaptions(words, lengths)
	out, err := e.runCaptions(ctx, batch, n, basis)
	if err != nil {
		return nil, err
	}
	items := make([]features.Item, n)
	for i, slots := range batch.Slots {
		it := &items[i]
		it.Whole = share(out[outEmbedding], i, n)
		attention := share(out[outAttention], i, n)
		for _, s := range slots {
			it.Tokens = append(it.Tokens, features.Token{Position: s.Position, Attention: attention[s.Position]})
			it.Vectors = append(it.Vectors, out[outTokens][s.Row*basis.Width:][:basis.Width]...)
		}
		inCore := coreWords(words[i], attention[slots[0].Position:])
		markWords(it.Tokens, words[i], inCore)
	}
	if e.extent != allPasses {
		return items, nil
	}
	return items, e.mask(ctx, words, items, basis)
}

// feedCaptions frames captions and lays them out. lengths is as for transformer.Layout's Feed.
func (m *Model) feedCaptions(captions [][]tokens.Word, lengths []int) transformer.Batch {
	frames := make([][]int64, len(captions))
	for i, words := range captions {
		frames[i] = m.Tokenizer().Frame(words)
	}
	return m.architecture.TextLayout().Feed(frames, lengths)
}

// runCaptions makes one pass over a batch of n captions.
func (e *Encoder) runCaptions(ctx context.Context, batch transformer.Batch, n int, basis *features.Basis) (outputs, error) {
	feedBasis(batch.Inputs, basis)
	e.count(n, batch.FLOPs)
	return e.run(ctx, features.Text, batch.Inputs)
}

// embed gives only the embeddings of some captions, end to end.
func (e *Encoder) embed(ctx context.Context, captions [][]tokens.Word, basis *features.Basis) ([]float32, error) {
	out, err := e.runCaptions(ctx, e.model.feedCaptions(captions, nil), len(captions), basis)
	return out[outEmbedding], err
}

// markWords tells each of a caption's tokens which word it is part of, and whether that word is in the core.
func markWords(all []features.Token, words []tokens.Word, inCore []bool) {
	at := 0
	for w, word := range words {
		for range word.IDs {
			all[at].InCore = inCore[w]
			all[at].Start, all[at].End = word.Start, word.End
			at++
		}
	}
}

// splitWords parts a caption's words by the marks on its tokens.
func splitWords(marked []features.Token, words []tokens.Word) (core, rest []tokens.Word) {
	at := 0
	for _, word := range words {
		if marked[at].InCore {
			core = append(core, word)
		} else {
			rest = append(rest, word)
		}
		at += len(word.IDs)
	}
	return core, rest
}

// mask fills in the embeddings of each caption's core words, and of its others.
func (e *Encoder) mask(ctx context.Context, captions [][]tokens.Word, items []features.Item, basis *features.Basis) (err error) {
	var (
		parts [][]tokens.Word
		into  []*[]float32 // where each part's embedding goes
	)
	for i, words := range captions {
		it := &items[i]
		core, rest := splitWords(it.Tokens, words)
		if rest != nil {
			parts = append(parts, core, rest)
			into = append(into, &it.Core, &it.Rest)
			continue
		}
		// A caption of one word is its own core, and its rest is the empty caption.
		it.Core = it.Whole
		if it.Rest, err = e.embedEmpty(ctx, basis); err != nil {
			return err
		}
	}
	if parts == nil {
		return nil
	}
	embeddings, err := e.embed(ctx, parts, basis)
	if err != nil {
		return err
	}
	for i, embedding := range into {
		*embedding = share(embeddings, i, len(into))
	}
	return nil
}

// embedEmpty embeds the caption that has no words, once.
func (e *Encoder) embedEmpty(ctx context.Context, basis *features.Basis) (_ []float32, err error) {
	e.embeddingEmpty.Lock()
	defer e.embeddingEmpty.Unlock()
	if e.emptyEmbedding == nil {
		e.emptyEmbedding, err = e.embed(ctx, [][]tokens.Word{nil}, basis)
	}
	return e.emptyEmbedding, err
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
