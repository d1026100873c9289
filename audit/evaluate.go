package audit

import (
	"fmt"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/audit/internal/gold"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// Evaluation says how well labels agree with gold.
type Evaluation struct {
	N          int      `json:"n"`     // samples with a majority gold label
	Alpha      *float64 `json:"alpha"` // Krippendorff's, nominal; nil where it is undefined
	Annotators int      `json:"annotators"`
	NoMajority int      `json:"no_majority"`
	CannotTell int      `json:"cannot_tell"` // samples that nobody could label
	Skipped    int      `json:"skipped"`     // gold ids whose rows the run skipped

	// Models names the annotators that are models.
	Models []string `json:"model_labelled,omitempty"`

	Rule string `json:"rule,omitempty"`
	Vote string `json:"vote,omitempty"` // the one that "bias" is
	// Methods holds each view, each vote, the run's own label as "bias", and "always-MB". Order lists them.
	Methods   map[string]Method           `json:"methods"`
	Order     []string                    `json:"order"`
	GoldShare map[analyzers.Label]float64 `json:"gold_share"`
	// Agreement compares the views with each other, apart for the samples that gold calls balanced and biased.
	Agreement []run.Agreement `json:"view_agreement"`
	// Tuned counts the samples that the run's thresholds were picked on, or that its rule was learned from.
	Tuned    int      `json:"tuned_on"`
	Learned  bool     `json:"learned,omitempty"` // whether Tuned counts the latter
	Warnings []string `json:"warnings"`
}

// Method is one row of the paper's table. Shares are fractions, and the other figures percentages.
type Method struct {
	Accuracy         float64                     `json:"accuracy"`
	AccuracyInterval metrics.Interval            `json:"accuracy_interval"`
	MacroF1          float64                     `json:"macro_f1"`
	MacroF1Interval  metrics.Interval            `json:"macro_f1_interval"`
	Kappa            *float64                    `json:"kappa"` // Cohen's; nil if gold and the method give every sample one and the same label
	Share            map[analyzers.Label]float64 `json:"share"`
	Agreement        map[analyzers.Label]float64 `json:"agreement"`
	Confusion        metrics.Confusion           `json:"confusion"`
}

// Evaluate compares labels with one or more gold files. target is a run folder, or a table with id and bias columns.
func Evaluate(target string, goldFiles ...string) (*Evaluation, error) {
	if len(goldFiles) == 0 {
		return nil, fault.Usagef("no gold file was named; give one with --gold")
	}
	l, err := gold.OpenLabelled(target)
	if err != nil {
		return nil, err
	}
	v, err := gold.Collect(goldFiles, l.IDs)
	if err != nil {
		return nil, err
	}
	e := &Evaluation{
		N: len(v.Samples), Annotators: v.Annotators, NoMajority: v.NoMajority, CannotTell: v.CannotTell, Skipped: v.Skipped,
		Models: v.Models, Methods: map[string]Method{}, Order: slices.Concat(l.Views, l.Votes, []string{"bias", "always-MB"}), Warnings: append([]string{}, v.Warnings...),
	}
	groups := l.Groups(v.Samples)
	e.GoldShare = measure(v.Labels, groups, func(i int) analyzers.Label { return v.Labels[i] }).Share
	if alpha, defined := metrics.Alpha(v.Units); defined {
		e.Alpha = &alpha
	}
	label := func(i int, method string) analyzers.Label {
		if method == "always-MB" {
			return analyzers.MB
		}
		return l.Label(v.Samples[i], method)
	}
	for _, method := range e.Order {
		e.Methods[method] = measure(v.Labels, groups, func(i int) analyzers.Label { return label(i, method) })
	}
	e.Agreement = run.AgreementOf(l.Views, e.N, func(i int) analyzers.Label { return v.Labels[i] }, label)
	if v.Skipped > 0 {
		e.Warnings = append(e.Warnings, fmt.Sprintf("%d gold samples are left out because the run skipped their rows", v.Skipped))
	}
	e.noteLearning(l, v.Samples)
	if l.Run != nil {
		e.Rule, e.Vote = l.Run.Info.Settings.Name, l.Run.Info.Settings.Vote
		e.noteTuning(l.Run, v.Samples)
		e.Warnings = append(e.Warnings, run.Caveats(&l.Run.Info)...)
	}
	return e, nil
}

func (e *Evaluation) noteLearning(l *gold.Labelled, samples []int) {
	for _, i := range samples {
		if l.Taught(i) {
			e.Tuned++
		}
	}
	if e.Tuned == 0 {
		return
	}
	e.Learned = true
	honest := "report the cross-validated figures of relabel --learn"
	if l.Run != nil {
		crossed := l.Run.Info.Learned.Validation.CrossValidated
		honest = fmt.Sprintf("its cross-validated accuracy was %s, macro-F1 %s and kappa %s", figure.Tenths(crossed.Accuracy), figure.Tenths(crossed.MacroF1), figure.Fixed(crossed.Kappa, 2))
	}
	e.Warnings = append(e.Warnings, fmt.Sprintf("the rule was learned from %d of these %d gold samples, so the figures flatter it; %s", e.Tuned, e.N, honest))
}

func (e *Evaluation) noteTuning(r *run.Run, samples []int) {
	if r.Info.Learned != nil {
		return
	}
	ids, honest := r.Info.TunedIDs(), "its rule has been changed or carried since, and keeps some of the tuned values"
	if c := r.Info.Tuning; c != nil {
		honest = "its cross-validated accuracy was " + figure.Tenths(c.CrossValidated)
	}
	tuned := table.NewIDs(len(ids), func(i int) string { return ids[i] })
	for _, i := range samples {
		if _, found := tuned.Find(r.Samples[i].ID); found {
			e.Tuned++
		}
	}
	if e.Tuned > 0 {
		e.Warnings = append(e.Warnings, fmt.Sprintf("this run was tuned on %d of these %d gold samples, so the figures flatter it; %s", e.Tuned, e.N, honest))
	}
}

func measure(truth []analyzers.Label, groups []int, given func(i int) analyzers.Label) Method {
	m := Method{Share: map[analyzers.Label]float64{}, Agreement: map[analyzers.Label]float64{}}
	right := make([]float64, len(truth))
	for i, label := range truth {
		m.Confusion.Add(label, given(i))
		if given(i) == label {
			right[i] = 1
		}
	}
	_, independent := metrics.ClusteredMean(right, groups)
	c := m.Confusion
	m.Accuracy, m.MacroF1 = c.Accuracy(), c.MacroF1()
	m.AccuracyInterval, m.MacroF1Interval = c.Intervals(independent, seeded.Rand(0, "bootstrap"))
	if kappa, defined := c.Kappa(); defined {
		m.Kappa = &kappa
	}
	for _, label := range analyzers.Labels() {
		m.Share[label], m.Agreement[label] = c.Share(label), c.Agreement(label)
	}
	return m
}
