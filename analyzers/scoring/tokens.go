package scoring

import (
	"context"

	"github.com/modality-bias-eval/modbias/models/features"
)

// basisRows is how many of the fit rows the token bases are fitted on.
const basisRows = 1024

// loadTokens reads the rows' tokens. A store has them in a basis that owes nothing to the data, so they are centred
// and turned here, by bases that are fitted on these rows.
func loadTokens(ctx context.Context, data Data, rows []int) (pairs []features.Pair, bases []*features.Basis, err error) {
	first := rows[:min(len(rows), basisRows)]
	items := [2][]features.Item{make([]features.Item, len(first)), make([]features.Item, len(first))}
	err = data.each(ctx, first, func(i int, pair *features.Pair) {
		for m := range items {
			items[m][i] = pair[m]
		}
	})
	if err != nil {
		return nil, nil, err
	}
	for m := range items {
		basis, err := features.FitBasis(ctx, items[m], data.Positions[m])
		if err != nil {
			return nil, nil, err
		}
		bases = append(bases, basis)
	}

	pairs = make([]features.Pair, len(rows))
	return pairs, bases, data.each(ctx, rows, func(i int, pair *features.Pair) {
		for m, basis := range bases {
			pairs[i][m] = features.Item{Tokens: pair[m].Tokens, Vectors: basis.Project(pair[m]).Vectors}
		}
	})
}
