// Package audit is modbias as a library: each function does what the command of its name does.
//
// Errors are single sentences, meant for the user. When the context ends, a function returns its error, and
// calling it again with the same options takes up the work where it stopped.
package audit

import (
	"cmp"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/internal/usage"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Options says what to analyse, and how. Only Data and Out are needed.
type Options struct {
	Data []string // manifests, read as one data set
	Out  string   // the run folder

	Reading   dataset.Options
	Encoding  Encoding
	Labelling Labelling

	Train       []string // manifests to fit the detectors on, in place of Data
	Sample      int      // label only this many random rows
	Predictions string   // a table of the user's own detector's probabilities, in place of the model
	Seed        int64
	Overwrite   bool // replace a finished run that has other settings or data
	NoEncode    bool // fail if the feature store lacks anything, in place of encoding it

	// Log receives progress and notices. It may be nil.
	Log io.Writer
}

// Encoding says how features are made. The zero value is the default model on the best device at hand.
type Encoding struct {
	Model     string // a hub name or a folder
	Device    string // auto, cpu, cuda, cuda:N, or several GPUs with commas
	Precision string // auto, fp32, fp16 or int8
	Batch     int    // inputs for each forward pass
	Offline   bool   // download nothing
	Features  string // the feature store; by default "features" in the run folder
}

// Labelling says how scores become labels. What it leaves unset is the default or, for Relabel, as the run has it.
// The fields are those of analyzers.Rule.
type Labelling struct {
	Rule        string
	Views       []string
	Vote        string
	Epsilon     *float64
	Thresholds  map[string]float64
	Weights     map[string]float64
	Aggregation string
}

func (o Options) check() error {
	switch {
	case o.Out == "":
		return usage.Errorf("no run folder was named; give one with -o")
	case o.Sample < 0, o.Reading.Limit < 0:
		return usage.Errorf("--sample and --limit take a number of rows above 0")
	case o.Predictions != "" && (len(o.Train) > 0 || o.Reading.Limit > 0):
		return usage.Errorf("nothing is fitted with --predictions, so leave --train out, and use --sample in place of --limit")
	}
	return o.Encoding.checkBatch()
}

func defaultRule(name string, views []string, seed int64) analyzers.Rule {
	r := analyzers.Rule{Name: cmp.Or(name, analyzers.Calibrated), Views: views, Vote: analyzers.Mean, Epsilon: analyzers.DefaultEpsilon, Aggregation: "sum", Seed: seed}
	if r.Name == analyzers.Paper {
		r.Vote = analyzers.Majority
	}
	return r
}

// over lays the choices over a rule. scored lists the views that there are scores for.
func (l Labelling) over(r analyzers.Rule, scored []string) (analyzers.Rule, error) {
	if l.Rule != "" && l.Rule != r.Name { // thresholds and weights do not carry over to another rule
		r = defaultRule(l.Rule, r.Views, r.Seed)
	}
	r.Vote, r.Aggregation = cmp.Or(l.Vote, r.Vote), cmp.Or(l.Aggregation, r.Aggregation)
	if l.Epsilon != nil {
		r.Epsilon, r.Thresholds = *l.Epsilon, nil
	}
	if len(l.Thresholds) > 0 {
		r.Thresholds = l.Thresholds
	}
	if len(l.Weights) > 0 {
		r.Weights = l.Weights
	}
	if len(l.Views) > 0 {
		r.Views = slices.DeleteFunc(analyzers.Views(), func(view string) bool { return !slices.Contains(l.Views, view) })
	}

	problems := []error{
		usage.OneOf("--rule", r.Name, analyzers.Calibrated, analyzers.Paper),
		usage.OneOf("--vote", r.Vote, analyzers.Votes()...),
		usage.OneOf("--flow-aggregation", r.Aggregation, "sum", "mean", "max"),
	}
	for _, view := range l.Views {
		if problems = append(problems, usage.OneOf("--views", view, analyzers.Views()...)); !slices.Contains(scored, view) {
			problems = append(problems, usage.Errorf("there are no scores for the %s view; leave it out of --views, or run analyze with a model and that view", view))
		}
	}
	for _, view := range slices.Concat(slices.Sorted(maps.Keys(l.Thresholds)), slices.Sorted(maps.Keys(l.Weights))) {
		problems = append(problems, usage.OneOf("the view", view, r.Views...))
	}
	return r, cmp.Or(append(problems, checkNumbers(r))...)
}

func checkNumbers(r analyzers.Rule) error {
	for _, epsilon := range append(slices.Collect(maps.Values(r.Thresholds)), r.Epsilon) {
		if !(epsilon >= 0 && epsilon < 1) {
			return usage.Errorf("a threshold of %v cannot be used; gaps lie between -1 and 1, so choose one from 0 to under 1", epsilon)
		}
	}
	total := 0.0
	for _, view := range r.Views {
		weight, given := r.Weights[view]
		if !given {
			weight = 1
		}
		if total += weight; weight < 0 {
			total = math.NaN()
		}
	}
	if !(total > 0) || math.IsInf(total, 0) {
		return usage.Errorf("--weights takes numbers that are not negative, and not all 0")
	}
	return nil
}
