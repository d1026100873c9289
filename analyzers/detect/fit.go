package detect

import (
	"context"
	"errors"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/modality-bias-eval/modbias/internal/parallel"
)

// Fitted is what Fit learns, and what it finds of the fit rows on the way. It keeps none of their vectors.
type Fitted struct {
	Model    *Model
	Memory   *FitState
	Readings []Reading  // by row
	Classes  []int      // by row
	Scores   [][]Scores // by problem and then by row, each without the row's group
}

// Fit learns from rows whose classes run from 0 to classes-1. It uses a part only if every row has it.
func Fit(ctx context.Context, rows []Row, classes int) (*Fitted, error) {
	if len(rows) < 2 || classes < 2 {
		return nil, errors.New("detectors need at least two rows and two classes to learn from")
	}
	f := &Fitted{Model: &Model{}, Memory: &FitState{}, Classes: make([]int, len(rows))}
	samples := make([]Sample, len(rows))
	ids := make([]int, len(rows))
	for i, row := range rows {
		samples[i] = row.Sample
		ids[i] = row.Group
		f.Classes[i] = row.Class
	}
	f.Memory.Groups = NewPartition(ids)

	if err := f.learnToRead(ctx, samples); err != nil {
		return nil, err
	}
	f.rememberMotifs()
	f.addProblems(classes)
	f.fitMatches()
	if err := f.fitMotifs(ctx); err != nil {
		return nil, err
	}
	if err := f.fitProbes(ctx); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *Fitted) rememberMotifs() {
	for family := range Families {
		byRow := make([][]int32, len(f.Readings))
		for i := range byRow {
			byRow[i] = f.Readings[i].Motifs[family]
		}
		f.Memory.Motifs[family] = countMotifs(byRow, f.Classes, f.Memory.Groups)
	}
}

func (f *Fitted) addProblems(classes int) {
	for class := range classes {
		if classes == 2 && class == 0 { // its problem would mirror that of class 1
			continue
		}
		f.Model.Problems = append(f.Model.Problems, Problem{Class: class})
		f.Memory.PartFits = append(f.Memory.PartFits, [Parts]ProbeFit{})
		f.Scores = append(f.Scores, make([]Scores, len(f.Readings)))
	}
}

// fitMatches finds which way each problem reads the match, and begins the rows' scores with it.
func (f *Fitted) fitMatches() {
	for t := range f.Model.Problems {
		problem := &f.Model.Problems[t]
		problem.MatchSign = f.direction(problem.Class, func(r *Reading) float64 { return r.Match })
		problem.CoreMatchSign = f.direction(problem.Class, func(r *Reading) float64 { return r.CoreMatch })
		for i := range f.Readings {
			f.Scores[t][i] = problem.matches(&f.Readings[i])
		}
	}
}

func (f *Fitted) fitMotifs(ctx context.Context) error {
	return parallel.For(ctx, len(f.Model.Problems)*int(Families), func(k int) error {
		t, family := k/int(Families), Family(k%int(Families))
		problem, memory := &f.Model.Problems[t], f.Memory.Motifs[family]
		problem.Motifs[family] = fitMotifWeights(memory, f.Model.motifCount(family), problem.Class)
		problem.Motifs[family].Pooled = pooledOf(family, len(f.Readings))
		ofRow := func(i int) []int32 { return f.Readings[i].Motifs[family] }
		for i, score := range problem.Motifs[family].ScoreFitRows(memory, f.Memory.Groups, problem.Class, ofRow) {
			f.Scores[t][i].Motif[family] = score
		}
		return nil
	})
}

// direction is the sign that makes a value rise with the class.
func (f *Fitted) direction(class int, value func(*Reading) float64) float64 {
	values := make([]float64, len(f.Readings))
	in := make([]float64, len(f.Readings))
	for i := range f.Readings {
		values[i] = value(&f.Readings[i])
		if f.Classes[i] == class {
			in[i] = 1
		}
	}
	if stat.Covariance(values, in, nil) < 0 {
		return -1
	}
	return 1
}

func (f *Fitted) fitProbes(ctx context.Context) error {
	return parallel.For(ctx, len(f.Model.Problems)*int(Parts), func(k int) error {
		t, part := k/int(Parts), Part(k%int(Parts))
		data := f.Memory.PartData[part]
		if data.X.Cols == 0 { // the part is missing, or the same in all rows
			return nil
		}
		problem := &f.Model.Problems[t]
		in := make([]bool, len(f.Classes))
		for i, class := range f.Classes {
			in[i] = class == problem.Class
		}
		var scores []float64
		problem.PartProbes[part], f.Memory.PartFits[t][part], scores = fitProbe(data, f.Memory.Groups, in)
		for group, rows := range f.Memory.Groups.Members {
			probe := sync.OnceValue(func() Probe { return f.Memory.PartFits[t][part].Without(data, f.Memory.Groups, []int{group}) })
			for _, i := range rows {
				f.Scores[t][i].Probe[part] = scores[i]
				f.Scores[t][i].Extreme[part] = f.Readings[i].extreme(part, scores[i], probe)
			}
		}
		return nil
	})
}
