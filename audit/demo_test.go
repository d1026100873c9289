package audit_test

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// This is the whole product on the real model.
func TestDemoFindsThePlantedBias(t *testing.T) {
	if testing.Short() {
		t.Skip("encodes 240 pairs with the real model")
	}
	r, e, err := audit.Demo(t.Context(), audit.DemoOptions{Out: t.TempDir()})
	kit.OK(t, err)
	if got := e.Methods["bias"].Accuracy; e.N != 240 || got < 95 {
		t.Errorf("accuracy is %.1f on %d samples, want at least 95 on 240", got, e.N)
	}
	at := slices.IndexFunc(r.Summary.Shortcuts, func(s run.Shortcut) bool { return strings.Contains(s.Name, "!") })
	if at < 0 || r.Summary.Shortcuts[at].Rows != 24 || r.Summary.Shortcuts[at].Purity != 1 {
		t.Errorf("the quiet cue is not among the shortcuts %+v", r.Summary.Shortcuts)
	}
	data := kit.Must(csv.NewReader(bytes.NewReader(kit.Read(t, r.Dir, "demo-data/data.csv"))).ReadAll())(t)
	watermarked := map[analyzers.Label]int{}
	for i, s := range r.Samples {
		if data[i+1][4] == "watermark" {
			watermarked[s.Bias]++
		}
		if strings.HasSuffix(s.Text, "!!") && s.Bias != analyzers.UT {
			t.Errorf("%s has the quiet cue, and is %s", s.ID, s.Bias)
		}
	}
	if watermarked[analyzers.UI] < 19 { // 95%, as is asked of any loud cue
		t.Errorf("the 20 samples with the watermark are %v", watermarked)
	}
	if d := r.Summary.Detectors; d.Joint.Accuracy <= max(d.Image.Accuracy, d.Text.Accuracy) {
		t.Errorf("the joint detector is no better than one modality: %+v", d)
	}
}
