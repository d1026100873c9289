package learn

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/internal/seeded"
)

// Rule is plain data, and is stored with a run.
type Rule struct {
	Classes []string
	Views   []string    // whose gaps it sees
	Lens    *Projection // nil if it was learned on a run from predictions, which has no embeddings
	// Mean and Spread standardise the measures.
	Mean, Spread []float64
	Softmax      Softmax
	Refits       []Softmax // each from the gold's groups, drawn with replacement
	Taught       []uint64  // the keys of the samples that it was learned from, ascending

	// Seen is what the Lens sees of each sample of the run. With it, that run is labelled without its features.
	Seen linalg.Matrix
}

// key knows a sample in any run, whatever its id.
func key(s *run.Sample) uint64 {
	return seeded.Draw(0, "taught", fmt.Sprintf("%s %q %q", s.ImageHash, s.Class, s.Text))
}

// measures lists the inputs that are standardised: the detectors' log-odds, the views' gaps, and the match.
func (rule *Rule) measures(sample int, s *analyzers.Scores) (x []float64) {
	const surest = 0.999 // a user's detector may say 1
	for _, p := range []float64{s.PImage, s.PText, s.PBoth} {
		p = min(max(p, 1-surest), surest)
		x = append(x, math.Log(p/(1-p)))
	}
	for _, view := range rule.Views {
		x = append(x, analyzers.Rule{}.Gap(view, s))
	}
	if rule.Lens != nil {
		x = append(x, float64(rule.Seen.Row(sample)[0]))
	}
	return x
}

// inputs gives every measure and coordinate once for all classes, and again for each class. So a trait can mean one
// thing in a fake and another in a true pair.
func (rule *Rule) inputs(sample int, class string, s *analyzers.Scores) []float64 {
	shared := rule.measures(sample, s)
	floats.Sub(shared, rule.Mean)
	floats.Div(shared, rule.Spread)
	if rule.Lens != nil {
		for _, coordinate := range rule.Seen.Row(sample)[1:] {
			shared = append(shared, float64(coordinate))
		}
	}

	x := slices.Clone(shared)
	for _, other := range rule.Classes {
		// With two classes, these codes amount to one of +1 and -1.
		code := -math.Sqrt2 / float64(len(rule.Classes))
		if other == class {
			code += math.Sqrt2
		}
		for _, value := range shared {
			x = append(x, code*value)
		}
		x = append(x, code)
	}
	return x
}

func likeliest(p [3]float64) analyzers.Label { return analyzers.Labels()[floats.MaxIdx(p[:])] }

func (rule *Rule) attachTo(r *run.Run) error {
	var content bytes.Buffer
	err := gob.NewEncoder(&content).Encode(rule)
	r.Attach(run.RuleFile, content.Bytes())
	return err
}

// Of reads the rule of a run that has Info.Learned.
func Of(r *run.Run) (*Rule, error) {
	content, err := r.Attachment(run.RuleFile)
	if err != nil {
		return nil, err
	}
	var rule Rule
	if err := gob.NewDecoder(bytes.NewReader(content)).Decode(&rule); err != nil {
		return nil, fmt.Errorf("the learned rule of %s cannot be read (%w); learn it again with relabel --learn", r.Dir, err)
	}
	return &rule, nil
}

// Label gives a run's samples the labels and probabilities of its learned rule, or takes away those of an earlier one.
// It returns the way to label them in a refit.
func Label(r *run.Run) (run.Labeller, error) {
	if r.Info.Learned == nil {
		r.Attach(run.RuleFile, nil)
		for i := range r.Samples {
			r.Samples[i].Probabilities = nil
			r.Samples[i].Taught = false
		}
		return run.ByThresholds(r), nil
	}
	rule, err := Of(r)
	if err != nil {
		return nil, err
	}
	for i := range r.Samples {
		s := &r.Samples[i]
		_, s.Taught = slices.BinarySearch(rule.Taught, key(s))
		s.Probabilities = new([3]float64)
		if s.Kind == analyzers.Repeat {
			s.Probabilities[s.Bias.Index()] = 1
			continue
		}
		*s.Probabilities = rule.Softmax.Probabilities(rule.inputs(i, s.Class, &s.Scores))
		s.Bias = likeliest(*s.Probabilities)
	}
	return func(sample, refit int, scores *analyzers.Scores) analyzers.Label {
		return likeliest(rule.Refits[refit%len(rule.Refits)].Probabilities(rule.inputs(sample, r.Samples[sample].Class, scores)))
	}, nil
}
