package audit_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// This is the whole product on the real model. int8 halves its time; ExampleAnalyze runs the default precision.
func TestDemoFindsThePlantedBias(t *testing.T) {
	if testing.Short() {
		t.Skip("encodes 240 pairs with the real model")
	}
	r, e, err := audit.Demo(t.Context(), audit.DemoOptions{Out: t.TempDir(), Encoding: audit.Encoding{Precision: "int8"}})
	kit.OK(t, err)
	if got := e.Methods["bias"].Accuracy; e.N != 240 || got < 85 {
		t.Errorf("accuracy is %.1f on %d samples, want at least 85 on 240", got, e.N)
	}
	at := slices.IndexFunc(r.Summary.Shortcuts, func(s run.Shortcut) bool { return strings.Contains(s.Name, "!") })
	if at < 0 || r.Summary.Shortcuts[at].Rows != 24 || r.Summary.Shortcuts[at].Purity != 1 {
		t.Errorf("the quiet cue is not among the shortcuts %+v", r.Summary.Shortcuts)
	}
	for _, s := range r.Samples {
		if strings.HasSuffix(s.Text, "!!") && s.Bias != analyzers.UT {
			t.Errorf("%s has the quiet cue, and is %s", s.ID, s.Bias)
		}
	}
	if d := r.Summary.Detectors; d.Joint.Accuracy <= max(d.Image.Accuracy, d.Text.Accuracy) {
		t.Errorf("the joint detector is no better than one modality: %+v", d)
	}
}
