package features

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/mat"

	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/internal/parallel"
)

const (
	// Components is the width of a projected token.
	Components = 64
	// BasisItems is how many images, or captions, a basis is fitted on.
	BasisItems = 256
	// shrinkage pulls a position's mean toward the mean of all positions, with the weight of this many items.
	// Few captions reach the late positions, and a token centred on itself would vanish.
	shrinkage = 2
)

// Basis turns the last layer's tokens into short vectors: (token - Mean[position]) × Axes.
type Basis struct {
	Positions, Hidden, Width int
	Items                    int       // how many it was fitted on
	Mean                     []float32 // Positions × Hidden
	Axes                     []float32 // Hidden × Width
}

// Identity is the basis that leaves tokens as the model made them.
func Identity(positions, hidden int) *Basis {
	b := newBasis(positions, hidden, hidden)
	for i := range hidden {
		b.Axes[i*hidden+i] = 1
	}
	return b
}

func newBasis(positions, hidden, width int) *Basis {
	return &Basis{positions, hidden, width, 0, make([]float32, positions*hidden), make([]float32, hidden*width)}
}

// FitBasis finds the principal components of unprojected items' tokens, centred by position. Each is divided by
// the fourth root of its variance, and all together are scaled to unit spread.
func FitBasis(ctx context.Context, items []Item, positions int) (*Basis, error) {
	hidden := items[0].Width()
	b := newBasis(positions, hidden, Components)
	b.Items = len(items)
	b.fitMean(items)
	covariance, err := b.covariance(ctx, items)
	if err != nil {
		return nil, err
	}
	variances, axes, err := linalg.TopEigen(covariance, min(Components, hidden))
	if err != nil {
		return nil, err
	}
	spread := 0.0
	for _, v := range variances {
		spread += math.Sqrt(v) / Components
	}
	for k, v := range variances {
		if v <= 1e-6*variances[0] { // rounding noise, which scaling would blow up
			break
		}
		scale := 1 / math.Sqrt(math.Sqrt(v)*spread)
		for i, a := range axes.RawRowView(k) {
			b.Axes[i*Components+k] = float32(a * scale)
		}
	}
	return b, nil
}

func (b *Basis) fitMean(items []Item) {
	sums := make([]float64, len(b.Mean))
	overall := make([]float64, b.Hidden)
	counts := make([]float64, b.Positions)
	total := 0.0
	for _, it := range items {
		for t, token := range it.Tokens {
			counts[token.Position]++
			total++
			for i, v := range it.Vectors[t*b.Hidden:][:b.Hidden] {
				sums[token.Position*b.Hidden+i] += float64(v)
				overall[i] += float64(v)
			}
		}
	}
	for at, sum := range sums {
		pull := shrinkage * overall[at%b.Hidden] / total
		b.Mean[at] = float32((sum + pull) / (counts[at/b.Hidden] + shrinkage))
	}
}

// covariance does not use linalg.Gram, which rounds otherwise and so would move the flow of every run.
func (b *Basis) covariance(ctx context.Context, items []Item) (*mat.SymDense, error) {
	// A fixed number of partial sums, added in order, makes the result the same on any number of cores.
	const parts = 8
	var (
		partial [parts]blas32.Symmetric
		mu      sync.Mutex
		rows    int
	)
	err := parallel.For(ctx, parts, func(p int) error {
		partial[p] = blas32.Symmetric{Uplo: blas.Upper, N: b.Hidden, Stride: b.Hidden, Data: make([]float32, b.Hidden*b.Hidden)}
		for i := p; i < len(items); i += parts {
			tokens := b.centred(&items[i])
			blas32.Syrk(blas.Trans, 1, blas32.General{Rows: tokens.Rows, Cols: b.Hidden, Stride: b.Hidden, Data: tokens.Data}, 1, partial[p])
			mu.Lock()
			rows += len(items[i].Tokens)
			mu.Unlock()
		}
		return nil
	})
	sum := make([]float64, b.Hidden*b.Hidden)
	for _, part := range partial {
		for i, v := range part.Data {
			sum[i] += float64(v) / float64(rows)
		}
	}
	return mat.NewSymDense(b.Hidden, sum), err
}

func (b *Basis) centred(it *Item) linalg.Matrix {
	tokens := linalg.Matrix{Rows: len(it.Tokens), Cols: b.Hidden, Data: slices.Clone(it.Vectors)}
	for t, token := range it.Tokens {
		linalg.AddScaled(tokens.Row(t), -1, b.Mean[token.Position*b.Hidden:][:b.Hidden])
	}
	return tokens
}

// Project gives an unprojected item the vectors that the encoder would have made with this basis.
func (b *Basis) Project(it Item) Item {
	axes := linalg.Matrix{Rows: b.Hidden, Cols: b.Width, Data: b.Axes}
	it.Vectors = linalg.Products(b.centred(&it), axes.Transposed()).Data
	return it
}
