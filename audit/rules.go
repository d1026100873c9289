package audit

import (
	"cmp"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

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

// newRule makes the rule of a new run, which can have scores for the given views.
func (c Labelling) newRule(possible analyzers.ViewSet, seed int64) (analyzers.Rule, analyzers.ViewSet, error) {
	rule, err := c.over(withDefaults(analyzers.Rule{Views: possible.Names(), Seed: seed}), possible.Names())
	if err != nil {
		return rule, nil, err
	}
	chosen, err := analyzers.SelectViews(rule.Views)
	return rule, chosen, err
}

// withDefaults keeps what does not depend on a rule's name, and gives the remainder that rule's defaults.
func withDefaults(r analyzers.Rule) analyzers.Rule {
	return analyzers.Rule{
		Name: cmp.Or(r.Name, analyzers.Calibrated), Views: r.Views, Seed: r.Seed, Chance: r.Chance,
		Vote: defaultVote(r.Name), Epsilon: analyzers.DefaultEpsilon, Aggregation: "sum",
	}
}

// defaultVote is that of the rule of a name.
func defaultVote(rule string) string {
	if rule == analyzers.Paper {
		return analyzers.Majority
	}
	return analyzers.Mean
}

// over lays the choices over a rule. scored lists the views that there are scores for.
func (c Labelling) over(r analyzers.Rule, scored []string) (analyzers.Rule, error) {
	if r.Vote == run.LearnedVote {
		if reflect.ValueOf(c).IsZero() {
			return r, nil
		}
		if c.Rule == "" && c.Vote == "" {
			return r, fault.Usagef("the run's rule is a learned one, and has no thresholds, weights or views to change; add --vote mean to label by thresholds instead")
		}
		r.Vote = defaultVote(r.Name)
	}
	if c.Rule != "" && c.Rule != r.Name { // thresholds and weights do not carry over to another rule
		r.Name = c.Rule
		r = withDefaults(r)
	}
	r.Vote = cmp.Or(c.Vote, r.Vote)
	r.Aggregation = cmp.Or(c.Aggregation, r.Aggregation)
	if c.Epsilon != nil {
		r.Epsilon = *c.Epsilon
		r.Thresholds = nil
	}
	if len(c.Thresholds) > 0 {
		r.Thresholds = c.Thresholds
	}
	if len(c.Weights) > 0 {
		r.Weights = c.Weights
	}
	if len(c.Views) > 0 {
		r.Views = slices.DeleteFunc(analyzers.Views(), func(view string) bool { return !slices.Contains(c.Views, view) })
	}

	problems := []error{
		fault.OneOf("--rule", r.Name, analyzers.Calibrated, analyzers.Paper),
		fault.OneOf("--vote", r.Vote, analyzers.Votes()...),
		fault.OneOf("--flow-aggregation", r.Aggregation, "sum", "mean", "max"),
	}
	for _, view := range c.Views {
		problems = append(problems, fault.OneOf("--views", view, analyzers.Views()...))
		if !slices.Contains(scored, view) {
			problems = append(problems, fault.Usagef("there are no scores for the %s view; leave it out of --views, or run analyze with a model and that view", view))
		}
	}
	for _, view := range slices.Concat(slices.Sorted(maps.Keys(c.Thresholds)), slices.Sorted(maps.Keys(c.Weights))) {
		problems = append(problems, fault.OneOf("the view", view, r.Views...))
	}
	return r, cmp.Or(append(problems, checkNumbers(r))...)
}

func checkNumbers(r analyzers.Rule) error {
	for _, epsilon := range append(slices.Collect(maps.Values(r.Thresholds)), r.Epsilon) {
		if !(epsilon >= 0 && epsilon < 1) {
			return fault.Usagef("a threshold of %v cannot be used; gaps lie between -1 and 1, so choose one from 0 to under 1", epsilon)
		}
	}
	total := 0.0
	for _, view := range r.Views {
		weight, given := r.Weights[view]
		if !given {
			weight = 1
		}
		total += weight
		if weight < 0 {
			total = math.NaN()
		}
	}
	if !(total > 0) || math.IsInf(total, 0) {
		return fault.Usagef("--weights takes numbers that are not negative, and not all 0")
	}
	return nil
}
