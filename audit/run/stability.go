package run

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// Firm is the stability from which a label counts as stable.
const Firm = 0.8

// Labeller gives a sample the label that it would have with one refit's scores.
type Labeller func(sample, refit int, scores *analyzers.Scores) analyzers.Label

// ByThresholds labels by the vote of a run whose rule is not a learned one.
func ByThresholds(r *Run) Labeller {
	rule := r.Info.Settings.Rule
	return func(sample, _ int, scores *analyzers.Scores) analyzers.Label {
		return rule.Label(rule.Vote, r.Samples[sample].ID, scores)
	}
}

// UpdateStability follows Summarize. It says how many of the run's refits agree with each label, and widens the
// intervals of the vote's shares, and of the division, by how far these move among the refits.
func UpdateStability(r *Run, label Labeller) error {
	stored, err := ReadRefits(r)
	if err != nil || stored.Count == 0 {
		return err
	}
	stability := &Stability{Refits: stored.Count, Unstable: map[analyzers.Label]int{analyzers.UI: 0, analyzers.MB: 0, analyzers.UT: 0}}
	var byRefit [3][]float64 // each label's share in each refit
	for l := range byRefit {
		byRefit[l] = make([]float64, stored.Count)
	}
	solved := make([][]float64, len(solvers)) // likewise for each part of the division
	for part := range solved {
		solved[part] = make([]float64, stored.Count)
	}
	for i := range r.Samples {
		s := &r.Samples[i]
		same := 0
		for refit := range stored.Count {
			given, scores := s.Bias, stored.Scores(i, refit)
			if s.Kind != analyzers.Repeat {
				given = label(i, refit, &scores)
			}
			solved[partOf(SolvedAt(&scores, analyzers.Confident))][refit] += 1 / float64(len(r.Samples))
			byRefit[given.Index()][refit] += 1 / float64(len(r.Samples))
			if given == s.Bias {
				same++
			}
		}
		s.Stability = new(float64(same) / float64(stored.Count))
		if *s.Stability < Firm {
			stability.Unstable[s.Bias]++
		}
	}

	r.Summary.Stability = stability
	shares := r.Summary.Shares["bias"]
	for l, share := range shares {
		share.Refitted = new(widened(share, byRefit[l.Index()]))
		shares[l] = share
	}
	r.Summary.Solvable.widen(solved)
	return nil
}

// widen is given each part's share in each refit.
func (s *Solvable) widen(byRefit [][]float64) {
	for k := range s.Division {
		s.Division[k].Refitted = new(widened(s.Division[k].Share, byRefit[k]))
	}
	alone := make([]float64, len(byRefit[0]))
	for _, part := range byRefit[:partOf("both")] {
		floats.Add(alone, part)
	}
	s.Refitted = new(widened(s.Whole(), alone))
}

// widened adds the spread among refits to a share's interval, as independent errors add. Only their spread is used:
// each learns from fewer groups than the run did, so their mean lies nearer to MB. They are few, hence Student's t.
func widened(share Share, byRefit []float64) metrics.Interval {
	t := distuv.StudentsT{Sigma: 1, Nu: float64(len(byRefit) - 1)}.Quantile(0.975)
	reach := t * stat.StdDev(byRefit, nil)
	low := share.Share - math.Hypot(share.Share-share.Interval[0], reach)
	high := share.Share + math.Hypot(share.Interval[1]-share.Share, reach)
	return metrics.Interval{min(share.Interval[0], max(0, low)), max(share.Interval[1], min(1, high))}
}

// Sweep gives the shares that the run's vote would have at other thresholds: 0.05 to 0.6, and its own. Each is the
// threshold of the vote and of every view, as with --epsilon. A learned rule has no threshold, and no sweep.
func Sweep(r *Run) (sweep []AtEpsilon) {
	if r.Info.Learned != nil {
		return nil
	}
	epsilons := []float64{r.Info.Settings.Epsilon}
	for step := range 12 {
		epsilons = append(epsilons, float64(step+1)/20)
	}
	slices.Sort(epsilons)

	all, other := pointers(r), *r
	other.Info.Settings.Thresholds = nil
	for _, epsilon := range slices.Compact(epsilons) {
		other.Info.Settings.Epsilon = epsilon
		label := func(s *Sample) analyzers.Label { return other.Label(s, other.Info.Settings.Vote) }
		sweep = append(sweep, AtEpsilon{Epsilon: epsilon, Shares: shares(all, label)})
	}
	return sweep
}

// This file keeps the scores that each refit gave each sample, so that the stability of a label can be worked out
// under any rule, without the features.
//
// They are stored as float16, by sample, then by refit, then in the order of the run's columns.

// Refits is the refits of a run.
type Refits struct {
	Count int // 0 if the run has none

	columns []analyzers.Column
	content []byte
}

// ReadRefits reads a run's refits.
func ReadRefits(r *Run) (*Refits, error) {
	content, err := r.Attachment(RefitsFile)
	if err != nil || content == nil {
		return &Refits{}, err
	}
	scored, err := analyzers.SelectViews(r.Views())
	if err != nil {
		return nil, err
	}
	s := &Refits{columns: scored.Columns(), content: content}
	each := len(r.Samples) * scoring.RefitSize(s.columns)
	if len(content)%each != 0 {
		return nil, fmt.Errorf("%s: its refits are not those of its samples; run analyze again with --overwrite", r.Dir)
	}
	s.Count = len(content) / each
	return s, nil
}

// Scores gives what one refit says of one sample.
func (s *Refits) Scores(sample, refit int) (scores analyzers.Scores) {
	size := scoring.RefitSize(s.columns)
	for k, value := range linalg.FromFloat16(s.content[(sample*s.Count+refit)*size:][:size]) {
		*s.columns[k].Of(&scores) = float64(value)
	}
	return scores
}
