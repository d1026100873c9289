package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/audit/filter"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestFilterWritesASplitThatAnalyzeAgreesWith(t *testing.T) {
	workspace(t, 240)
	replant(t, "--quiet-cues word,tint --quiet-rate 0.15")
	succeed(t, analyze+"-o run")
	f := result[filter.Result](t, "filter run --keep needs-both,unsolved,UT --balance -o splits/hard.csv --control splits/random.csv")
	if n := f.Kept.Classes["real"]; n < 10 || f.Kept.Classes["fake"] != n || f.Control.Classes["real"] != n || f.Control.Samples != 2*n {
		t.Fatalf("kept %v, and the control has %v", f.Kept.Classes, f.Control.Classes)
	}
	labels := map[string]string{}
	for _, row := range readCSV(t, "run/samples.csv") {
		labels[row[0]] = row[2] + row[3]
	}
	for _, row := range readCSV(t, "splits/hard.csv")[1:] {
		if label := labels[row[0]]; label == "UI" || label == "MBeither" {
			t.Errorf("%s was kept, and is %s", row[0], label)
		}
	}
	for file, want := range map[string]*run.Detectors{"hard": f.Kept.Detectors, "random": f.Control.Detectors} {
		got := result[run.Summary](t, "analyze splits/"+file+".csv --model model --features run/features --strict -o "+file).Detectors
		if got != *want {
			t.Errorf("%s: analyze gives %+v, and filter said %+v", file, got, *want)
		}
	}
	if f.Kept.Detectors.Image.Accuracy >= f.Control.Detectors.Image.Accuracy {
		t.Errorf("without UI samples the image still scores %v", f.Kept.Detectors.Image.Accuracy)
	}

	fail(t, failed, "filter run --keep MB -o splits/hard.csv", "exists", "--overwrite")
	fail(t, failed, "filter run --keep MB -o data/data.csv --overwrite", "the run's own input")
	fail(t, failed, "filter run --keep repeat -o none.csv", "no sample")
	fail(t, wrongUsage, "filter run --keep hard -o x.csv", "needs-both")
	fail(t, wrongUsage, "filter run --keep MB -o x.json", `".csv"`)
	editData(t, func(_ int, row []string) { row[4] = "" })
	fail(t, failed, "filter run --keep MB -o x.csv", "has changed since the run")
}

// ownProbabilities make four rows UI, UT, either and needs-both.
var ownProbabilities = [][3]float64{{0.9, 0.5, 0.9}, {0.4, 0.8, 0.8}, {0.9, 0.8, 0.9}, {0.5, 0.5, 1}}

// ownDetector lays out a manifest without images, and predictions with those.
func ownDetector(t *testing.T) (predictions string) {
	t.Chdir(t.TempDir())
	manifest := "id,clean_title,2_way_label,event\n"
	predictions = "id,condition,p_fake,p_1\n" // a class by its name, and one as the manifest writes it
	for i, p := range ownProbabilities {
		manifest += fmt.Sprintf("r%d,caption %[1]d,%d,e%d\n", i, i%2, min(i, 1)+i/3)
		for k, condition := range []string{"image", "text", "both"} {
			fake := []float64{p[k], 1 - p[k]}[i%2]
			predictions += fmt.Sprintf("r%d,%s,%.2f,%.2f\n", i, condition, fake, 1-fake)
		}
	}
	kit.Write(t, ".", "data.csv", manifest+"unseen,caption,0,e9\n")
	kit.Write(t, ".", "p.csv", predictions)
	return predictions
}

func TestPredictionsNeedNoModel(t *testing.T) {
	ownDetector(t)
	t.Setenv("MODBIAS_CACHE", "cache")
	out := succeed(t, "analyze data.csv --predictions p.csv -o run --model absent --group-column event --details")
	if _, err := os.Stat("cache"); err == nil || !strings.Contains(out, "\nbenefit ") || strings.Contains(out, "flow") {
		t.Errorf("the cache was used, or other views than benefit have rows:\n%s", out)
	}
	kit.WantText(t, out, "calibration needs two classes, with 50 unrelated rows")
	withProbabilities(t, "run", func(row int, condition string) float64 {
		return ownProbabilities[row][slices.Index(conditions, condition)]
	})
	r := kit.Must(run.Open("run"))(t)
	var got []string
	for _, s := range r.Samples {
		got = append(got, string(s.Bias)+string(s.Kind))
	}
	if d := r.Summary.Detectors; !slices.Equal(got, []string{"UI", "UT", "MBeither", "MBneeds-both"}) || d.Image.Accuracy != 62.5 || d.Joint.Accuracy != 100 ||
		math.Abs(r.Samples[0].Scores.PhiImage-1.2) > 1e-9 || r.Summary.Skipped["no predictions"] != 1 {
		t.Errorf("got %q and %+v", got, r.Summary)
	}
	fail(t, failed, "export run -o x.npz --features", "has no features")

	kit.WantText(t, succeed(t, "filter run --keep MB -o mb.csv"), "holds 2 rows", "warning: 1 of the 2 samples kept are of the kind either")
	succeed(t, "filter run --keep MB -o whole.csv --whole-groups")
	if got := string(kit.Read(t, "whole.csv")); got != "id,clean_title,2_way_label,event\nr3,caption 3,1,e2\n" {
		t.Errorf("with whole groups, kept %q", got)
	}
}

func TestWrongPredictionsNameTheirLine(t *testing.T) {
	good := ownDetector(t)
	for _, c := range [][3]string{
		{"r1,text,0.20,0.80\n", "", `p.csv line 6: id "r1" has no row for the condition text`},
		{"r1,text,0.20", "r1,text,high", `p.csv line 6: p_fake is "high"`},
		{"r1,text,0.20,0.80", "r1,text,-2,3", `p.csv line 6: p_fake is "-2"`},
		{"r1,text", "r1,audio", `p.csv line 6: the condition "audio" is not known`},
		{"r1,text", "r1,image", "p.csv line 6: id \"r1\" has the condition image at line 5 too"},
		{"p_1", "p_real", `p.csv: no column "p_true"`},
	} {
		kit.Write(t, ".", "p.csv", strings.Replace(good, c[0], c[1], 1))
		fail(t, failed, "analyze data.csv --predictions p.csv -o run", c[2])
	}
}
