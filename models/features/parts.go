package features

import (
	"slices"

	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// Join makes one item of a sample's pictures, or of the windows of its text. It has all their tokens, and the means of
// their vectors. windows is nil for pictures.
func Join(parts []Item, windows [][2]int) Item {
	if len(parts) == 1 && windows == nil {
		return parts[0]
	}
	joined := Item{
		Whole:   mean(parts, func(it *Item) []float32 { return it.Whole }),
		Core:    mean(parts, func(it *Item) []float32 { return it.Core }),
		Rest:    mean(parts, func(it *Item) []float32 { return it.Rest }),
		Texture: mean(parts, func(it *Item) []float32 { return it.Texture }),
		parts:   parts,
	}
	for k, part := range parts {
		for _, token := range part.Tokens {
			if token.End > token.Start {
				token.Start += windows[k][0]
				token.End += windows[k][0]
			}
			joined.Tokens = append(joined.Tokens, token)
		}
		joined.Vectors = append(joined.Vectors, part.Vectors...)
	}
	return joined
}

// mean is nil unless every part has the vector.
func mean(parts []Item, vector func(*Item) []float32) []float32 {
	sum := slices.Clone(vector(&parts[0]))
	clear(sum)
	for k := range parts {
		if vector(&parts[k]) == nil {
			return nil
		}
		linalg.AddScaled(sum, 1/float32(len(parts)), vector(&parts[k]))
	}
	return sum
}

// Parts counts the pictures or windows that the item was joined from.
func (it *Item) Parts() int { return max(1, len(it.parts)) }

// Bounds says which of the item's tokens are those of one part.
func (it *Item) Bounds(part int) (from, to int) {
	if it.parts == nil {
		return 0, len(it.Tokens)
	}
	for _, earlier := range it.parts[:part] {
		from += len(earlier.Tokens)
	}
	return from, from + len(it.parts[part].Tokens)
}

// Part gives one picture or window, with its tokens as the item has them now.
func (it *Item) Part(k int) Item {
	if it.parts == nil {
		return *it
	}
	part := it.parts[k]
	from, to := it.Bounds(k)
	part.Tokens = it.Tokens[from:to]
	part.Vectors = it.Vectors[from*it.Width() : to*it.Width()]
	return part
}

// Excerpt is the stretch of a text that the item's tokens cover.
func (it *Item) Excerpt(text string) string {
	start, end := len(text), 0
	for _, token := range it.Tokens {
		if token.End > token.Start {
			start, end = min(start, token.Start), max(end, token.End)
		}
	}
	return text[min(start, end):end]
}
