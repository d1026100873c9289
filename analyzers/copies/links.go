package copies

import (
	"context"
	"sync"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/internal/parallel"
)

// links holds the chains at every level, and not the links themselves, of which there can be rows squared.
// The order in which links are added changes nothing.
type links [len(cosines)]detect.UnionFind

func newLinks(rows int) *links {
	l := &links{}
	for level := range l {
		l[level] = detect.NewUnionFind(rows)
	}
	return l
}

// add links two rows at every level that their cosine reaches.
func (l *links) add(a, b int, cosine float32) {
	for level, least := range cosines {
		if cosine >= least {
			l[level].Join(a, b)
		}
	}
}

func (l *links) joinGroups(exact detect.Partition) {
	for row, group := range exact.Of {
		l.add(row, exact.Members[group][0], 1)
	}
}

// joinSets links the rows of each set at every level.
func (l *links) joinSets(sets detect.UnionFind) {
	for row := range sets {
		l.add(row, sets.Root(row), 1)
	}
}

func (l *links) merge(other *links) {
	for level, chains := range other {
		for row := range chains {
			l[level].Join(row, chains.Root(row))
		}
	}
}

// linkWithoutWidespread links the rows of one modality. A picture or caption that is widespread even at the
// strictest level, such as a placeholder, is set to 0 in units. It then links nothing, and its rows can still be
// linked by their other half.
func linkWithoutWidespread(ctx context.Context, units linalg.Matrix, exact detect.Partition) (*links, error) {
	found, err := link(ctx, units)
	if err != nil {
		return nil, err
	}
	changed := false
	for _, chain := range found[len(cosines)-1].Divide(allRows(units.Rows)) {
		if !isWidespread(chain, exact) {
			continue
		}
		for _, row := range chain {
			clear(units.Row(row))
		}
		changed = true
	}
	if !changed {
		return found, nil
	}
	return link(ctx, units)
}

// link compares each block of rows with the rows before it.
func link(ctx context.Context, units linalg.Matrix) (*links, error) {
	const block = 96
	found := newLinks(units.Rows)
	var lock sync.Mutex
	err := parallel.For(ctx, (units.Rows+block-1)/block, func(k int) error {
		first := k * block
		products := linalg.Products(units.Slice(first, first+block), units.Slice(0, first+block))
		lock.Lock()
		defer lock.Unlock()
		for i := range products.Rows {
			found.addRow(first+i, products.Row(i)[:first+i])
		}
		return nil
	})
	return found, err
}

// addRow links a row to those before it, given its cosine to each.
func (l *links) addRow(row int, earlier []float32) {
	for other, cosine := range earlier {
		if cosine >= cosines[0] {
			l.add(row, other, cosine)
		}
	}
}
