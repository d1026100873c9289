package render

import (
	"fmt"
	"io"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

// firmness shows how the shares move with the fit, and with the threshold.
func firmness(w io.Writer, s *run.Summary) {
	if st := s.Stability; st != nil {
		fmt.Fprintf(w, "Labels with a stability under 0.8, over %d refits:", st.Refits)
		for k, label := range analyzers.Labels() {
			fmt.Fprintf(w, " %d of %d %s%s", st.Unstable[label], s.Shares["bias"][label].Count, label, [3]string{",", ",", "\n"}[k])
		}
	}
	if len(s.Sweep) == 0 {
		return
	}
	g := grid{{"Share, %, at epsilon"}}
	for _, label := range analyzers.Labels() {
		g.add(string(label))
	}
	for _, at := range s.Sweep {
		g[0] = append(g[0], fmt.Sprint(at.Epsilon))
		for k, label := range analyzers.Labels() {
			g[k+1] = append(g[k+1], figure.Tenths(100*at.Shares[label].Share))
		}
	}
	g.text(w)
}

// fitting shows how a rule that was fitted to gold does on samples that it did not see.
func fitting(w io.Writer, info *run.Info) {
	rule := info.Settings.Rule
	if c := info.Tuning; c != nil {
		fmt.Fprintf(w, "\nTuned on %d %s samples: epsilon %v, thresholds %s, weights %s\n", len(c.IDs), info.GoldKind(), rule.Epsilon, perView(rule, rule.Thresholds, rule.Epsilon), perView(rule, rule.Weights, 1))
		fmt.Fprintf(w, "Accuracy on them: %s before, %s cross-validated (report this one), %s as tuned\n",
			figure.Tenths(c.Before), figure.Tenths(c.CrossValidated), figure.Tenths(c.Tuned))
		if c.Validation != nil {
			validation(c.Validation).text(w)
		}
	}
	if l := info.Learned; l != nil {
		fmt.Fprintf(w, "\nThe rule was learned from %d %s samples", l.Samples, info.GoldKind())
		if l.From != "" {
			fmt.Fprintf(w, " of %s, and these figures are of that data", safe.Line(l.From))
		}
		fmt.Fprintln(w, ". Report the cross-validated ones.")
		validation(&l.Validation).text(w)
	}
}

func validation(v *run.Validation) grid {
	g := grid{{"Against gold", "accuracy", "macro-F1", "kappa"}}
	add := func(name string, q run.Quality) {
		g.add(name, figure.Tenths(q.Accuracy), figure.Tenths(q.MacroF1), figure.Fixed(q.Kappa, 2))
	}
	add("always-MB", v.AlwaysMB)
	add("the rule before", v.Before)
	add("this rule, cross-validated", v.CrossValidated)
	return g
}

func perView(rule analyzers.Rule, values map[string]float64, otherwise float64) (list string) {
	for _, view := range rule.Views {
		value, ok := values[view]
		if !ok {
			value = otherwise
		}
		list += fmt.Sprintf(",%s=%v", view, value)
	}
	return list[1:]
}
