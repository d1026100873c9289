package main

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/plant"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func smallTables(t *testing.T) {
	t.Chdir(t.TempDir())
	kit.Write(t, ".", "ours.csv", "id,bias\n01,UI\n02,MB\n03,MB\n04,UT\n05,MB\n'=6,UT\n")
}

func TestEvaluateJoinsAnnotators(t *testing.T) {
	smallTables(t)
	kit.Write(t, ".", "a.csv", "id;label\n01;uni-image\n02;Modality Balance\n03;ut\n04;UI\n05;cannot tell\n=6;UT\n01;UI\n")
	kit.Write(t, ".", "bc.csv", "id,bias,annotator\n01,UI,b\n01,MB,c\n02,MB,b\n03,UT,c\n04,UT,b\n05,,b\n")
	const line = "evaluate ours.csv --gold a.csv bc.csv"
	e := result[audit.Evaluation](t, line)
	m := e.Methods["bias"]
	// Of 9 paired ratings, 3 have each label; 2 × 27 / 8 unlike pairs are expected, and 4 are seen.
	if e.N != 4 || e.Annotators != 3 || e.NoMajority != 1 || e.CannotTell != 1 || math.Abs(*e.Alpha-(1-4/6.75)) > 1e-12 {
		t.Errorf("got %+v, alpha %v", e, *e.Alpha)
	}
	if m.Accuracy != 75 || m.Share[analyzers.MB] != 0.5 || m.Agreement[analyzers.MB] != 50 || e.Methods["always-MB"].Accuracy != 25 || e.GoldShare[analyzers.UT] != 0.5 {
		t.Errorf("got %+v", e.Methods)
	}
	// Three of four agree, where the two sides' shares would give 5 of 16.
	if want := (0.75 - 5.0/16) / (1 - 5.0/16); math.Abs(*m.Kappa-want) > 1e-12 || *e.Methods["always-MB"].Kappa != 0 {
		t.Errorf("kappa is %v, want %v", *m.Kappa, want)
	}
	for format, want := range map[string]string{
		"text":     "0.25[100.00]   0.50[50.00]   0.25[100.00]",
		"markdown": `| bias | 0.25\[100.00\] | 0.50\[50.00\] |`,
		"latex":    `Method & UI & MB & UT & accuracy (95\%) & macro-F1 (95\%) & kappa \\`,
		"csv":      "bias,4,0.250000,0.500000,0.250000,100.000000,50.000000,100.000000,75.000000,",
	} {
		kit.WantText(t, succeed(t, line+" --format "+format), want, "always-MB", "gold")
	}
	if alone := result[audit.Evaluation](t, "evaluate ours.csv --gold a.csv"); alone.Alpha != nil || alone.N != 5 {
		t.Errorf("one annotator gives %+v", alone)
	}
}

func TestWrongGoldNamesFileAndLine(t *testing.T) {
	smallTables(t)
	for content, want := range map[string]string{
		"id,bias\n01,UI\n2,MB\n":                `gold.csv line 3: the run has no sample with id "2"`,
		"id,bias\n01,UI\n\n02,fake\n":           `gold.csv line 4: "fake" is not a bias label`,
		"id,bias\n01,UI\n02,MB\n01,UT\n":        `gold.csv line 4: id "01" has another label at gold.csv line 2`,
		"id,bias\nx,UI\ny,UT\n":                 `gold.csv line 2: neither id "x" nor any other in the file is among the run's, which look like "01"`,
		"id,bias\n01,UI,MB\n":                   "gold.csv line 2: it has 3 fields",
		"id,verdict\n01,UI\n":                   "gold.csv: no bias column among id, verdict",
		"id,bias,annotator\n01,UI,a\n01,UT,b\n": "gold.csv: no sample has a majority label (1 tied",
	} {
		kit.Write(t, ".", "gold.csv", content)
		fail(t, failed, "evaluate ours.csv --gold gold.csv", want)
	}
}

func TestRelabelEqualsAnalyzeAndNeedsNoModel(t *testing.T) {
	workspace(t, 120)
	editData(t, func(i int, row []string) {
		if i == 0 {
			row[2] = ""
		}
	})
	const flags = " --rule paper --flow-aggregation max --vote weighted --weights 1,3,1 --by cue"
	succeed(t, analyze+"-o run")
	succeed(t, analyze+"-o direct --features run/features"+flags)
	kit.OK(t, os.RemoveAll("model"))
	succeed(t, "relabel run -o paper"+flags)
	sameFile(t, "direct/samples.csv", "paper/samples.csv")
	sameFile(t, "direct/summary.json", "paper/summary.json")
	succeed(t, "relabel paper -o back --rule calibrated")
	sameFile(t, "run/samples.csv", "back/samples.csv")
	succeed(t, "export back -o all.npz --features")
	fail(t, failed, "relabel run -o run --epsilon 0", "differs in its thresholds")
	kit.WantText(t, succeed(t, "evaluate paper --gold data/gold.csv"), "a reconstruction", "1 gold samples are left out because the run skipped")
}

func TestCalibrateFindsAThresholdAndSaysSo(t *testing.T) {
	workspace(t, 240)
	succeed(t, analyze+"-o run")
	succeed(t, "relabel run -o truth --epsilon 0.05")
	truth := readCSV(t, "truth/samples.csv")
	writeCSV(t, "tune.csv", truth[:161])
	writeCSV(t, "held.csv", slices.Concat(truth[:1], truth[161:]))
	c := result[struct{ Calibration run.Tuning }](t, "relabel run -o tuned --calibrate tune.csv").Calibration
	if c.Tuned != 100 || c.CrossValidated < 95 || c.Before > 90 {
		t.Errorf("accuracy is %v before, %v cross-validated and %v tuned", c.Before, c.CrossValidated, c.Tuned)
	}
	kit.WantText(t, succeed(t, "evaluate tuned --gold tune.csv --format latex"), "% The thresholds and weights were tuned on 160", "warning: this run was tuned on 160 of these 160")
	if e := result[audit.Evaluation](t, "evaluate tuned --gold held.csv"); e.Tuned != 0 || e.Methods["bias"].Accuracy != 100 {
		t.Errorf("on other gold: %+v", e)
	}

	// Nothing can be learned from labels that are dealt in turn, and only cross-validation shows it.
	for i, row := range truth[1:] {
		row[2] = string(analyzers.Labels()[i%3])
	}
	writeCSV(t, "noise.csv", truth[:61])
	if c := result[struct{ Calibration run.Tuning }](t, "relabel run -o noisy --calibrate noise.csv").Calibration; c.CrossValidated >= c.Tuned {
		t.Errorf("on noise, %v cross-validated and %v tuned", c.CrossValidated, c.Tuned)
	}
}

func TestPlantPlantsWhatItsGoldSays(t *testing.T) {
	workspace(t, 120)
	own := readCSV(t, "data/scenes.csv")
	planted := result[plant.Result](t, "plant data/scenes.csv -o control --rate 0.5 --strength 0.4 --seed 3")
	if n := planted.Labels; n[analyzers.UI] != 30 || n[analyzers.UT] != 30 || n[analyzers.MB] != 60 || len(planted.Cues) != 10 {
		t.Errorf("planted %+v", planted)
	}
	gold := readCSV(t, "control/gold.csv")
	for i, row := range readCSV(t, "control/data.csv")[1:] {
		caption, bias := own[i+1][2], gold[i+1][1]
		altered, added := row[1] != "../data/"+own[i+1][1], len(strings.Fields(row[2]))-len(strings.Fields(caption))
		swapped := !strings.Contains(row[2], caption)
		if altered != (bias == "UI") || (added == 2) != (bias == "UT") || swapped != (bias == "MB" && row[3] == "fake") {
			t.Errorf("%q is %s", row, bias)
		}
	}
	if in := result[audit.Inspection](t, "inspect control/data.csv"); in.Classes["real"] != 60 || in.Classes["fake"] != 60 {
		t.Errorf("inspect gives %+v", in)
	}
	fail(t, failed, "plant data/scenes.csv -o control", "control/data.csv exists")
	fail(t, failed, "plant data/data.csv -o data --overwrite", "the data that is being read")
	fail(t, failed, "plant data/data.csv -o x --class-column cue", "name it with --classes")
	fail(t, wrongUsage, "plant data/scenes.csv -o x --rate 2", "--rate")
	kit.WantText(t, succeed(t, "plant data/data.csv -o real"), "the 60 rows of class real")
}
