package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// These tests check that every number is true of what it stands beside.

func TestATuningsAccuracyGoesWithItsRule(t *testing.T) {
	workspace(t, 80)
	succeed(t, analyze+"-o run")
	succeed(t, "relabel run -o tuned --calibrate data/gold.csv")
	for flags, want := range map[string]struct{ accuracy, flattered bool }{
		"--by cue":                            {true, true},
		"--seed 5":                            {true, true},
		"--thresholds flow=0.77":              {false, true},
		"--vote majority":                     {false, true},
		"--views benefit --weights benefit=1": {false, true},
		"--epsilon 0.33 --weights 1,3,1":      {false, false},
		"--rule paper":                        {false, false},
	} {
		printed := succeed(t, "relabel tuned -o next --overwrite "+flags)
		evaluated := succeed(t, "evaluate next --gold data/gold.csv")
		for place, text := range map[string]string{"the summary": printed, "evaluate": evaluated, "the report": string(kit.Read(t, "next/report.html"))} {
			if strings.Contains(text, "cross-validated") != want.accuracy {
				t.Errorf("after %s, %s should have the cross-validated accuracy: %v", flags, place, want.accuracy)
			}
		}
		if strings.Contains(evaluated, "the figures flatter it") != want.flattered {
			t.Errorf("after %s, evaluate should warn of the tuning: %v", flags, want.flattered)
		}
	}
}

// givenDetectors writes data.csv, and p.csv in which each detector gives a row's class the probability that p says.
func givenDetectors(t *testing.T, rows, classes int, p func(row int, condition string) float64) {
	t.Chdir(t.TempDir())
	manifest, predictions := "id,text,label,event\n", "id,condition"
	for class := range classes {
		predictions += fmt.Sprint(",p_c", class)
	}
	for i := range rows {
		manifest += fmt.Sprintf("r%d,caption %[1]d,c%d,e%d\n", i, i%classes, i/40)
		for _, condition := range []string{"image", "text", "both"} {
			predictions += fmt.Sprintf("\nr%d,%s", i, condition)
			for class := range classes {
				value := p(i, condition)
				if class != i%classes {
					value = (1 - value) / float64(classes-1)
				}
				predictions += fmt.Sprintf(",%.9f", value)
			}
		}
	}
	kit.Write(t, ".", "data.csv", manifest)
	kit.Write(t, ".", "p.csv", predictions)
}

const fromPredictions = "analyze data.csv --predictions p.csv -o run "

func TestAModelThatIsRightAmongSixClassesNeedNotBeSure(t *testing.T) {
	givenDetectors(t, 360, 6, func(_ int, condition string) float64 {
		if condition == "text" {
			return 1.0 / 6
		}
		return 0.25
	})
	succeed(t, fromPredictions)
	succeed(t, "relabel run -o paper --rule paper")
	succeed(t, "analyze data.csv --predictions p.csv -o two --classes c0,c1")
	for _, dir := range []string{"run", "paper", "two"} {
		for _, s := range kit.Must(run.Open(dir))(t).Samples {
			if s.Bias != analyzers.UI || s.Scores.PImage < 0.9 || s.Scores.PText != 0.5 {
				t.Fatalf("%s: %s is %s, with %+v", dir, s.ID, s.Bias, s.Scores)
			}
		}
	}
}

func TestNoIntervalClaimsCertainty(t *testing.T) {
	t.Chdir(t.TempDir())
	for rows, want := range map[int]string{90: "100.0 (95.9-100.0)", 30000: "100.0 (99.9-100.0)"} {
		var labels strings.Builder
		for i := range rows {
			fmt.Fprintf(&labels, "\nr%d,%s", i, analyzers.Labels()[i%3])
		}
		kit.Write(t, ".", "labels.csv", "id,bias"+labels.String())
		text := succeed(t, "evaluate labels.csv --gold labels.csv")
		kit.WantText(t, text, want) // SciPy's binomtest gives 95.906 for 90 of 90 by Wilson's method
		f1 := result[audit.Evaluation](t, "evaluate labels.csv --gold labels.csv").Methods["bias"].MacroF1Interval
		if strings.Contains(text, "100.0-100.0") || f1[1] != 100 || f1[0] > 100-200/float64(rows) || f1[0] < 100-600/float64(rows) {
			t.Errorf("macro-F1 has the interval %v on %d rows:\n%s", f1, rows, text)
		}
	}
}

func TestASliceInOneGroupCountsAsOneRow(t *testing.T) {
	givenDetectors(t, 80, 2, func(row int, _ string) float64 { return []float64{0.9, 0.1}[row/2%2] })
	s := result[run.Summary](t, fromPredictions+"--group-column event --by event")
	// Wilson's intervals of a half, on one row and on two.
	one, two := s.Breakdowns["event"][0].Detectors.Image.Interval, s.Detectors.Image.Interval
	if !floats.EqualApprox(one[:], []float64{5.462, 94.538}, 1e-3) || !floats.EqualApprox(two[:], []float64{9.453, 90.547}, 1e-3) {
		t.Errorf("one group has the interval %v, and two have %v", one, two)
	}
}

func TestAFigureIsRoundedAlikeEverywhere(t *testing.T) {
	// 51 of 80 are UI, and for those alone the image detector is right.
	givenDetectors(t, 80, 2, func(row int, condition string) float64 {
		if row < 51 && condition == "image" {
			return 0.9
		}
		return 0.4
	})
	gold := "id,bias"
	for i := range 80 {
		gold += fmt.Sprintf("\nr%d,UI", i)
	}
	kit.Write(t, ".", "gold.csv", gold)
	for _, text := range []string{succeed(t, fromPredictions), succeed(t, "evaluate run --gold gold.csv"), string(kit.Read(t, "run/report.html"))} {
		if !strings.Contains(text, "63.8") || regexp.MustCompile(`[ >]63\.7\b`).MatchString(text) {
			t.Errorf("63.75 is not always 63.8 in:\n%.1500s", text)
		}
	}
}

func TestCopiedAndEmptyGoldFilesAreNamed(t *testing.T) {
	workspace(t, 40)
	succeed(t, analyze+"-o run")
	gold := readCSV(t, "data/gold.csv")
	writeCSV(t, "copy.csv", gold)
	writeCSV(t, "earlier.csv", gold[:30])
	writeCSV(t, "header.csv", gold[:1])
	kit.Write(t, ".", "empty.csv", "")
	gold[1][1] = "cannot tell"
	writeCSV(t, "other.csv", gold)
	for _, command := range []string{"evaluate run --gold ", "relabel run -o tuned --overwrite --calibrate "} {
		kit.WantText(t, succeed(t, command+"data/gold.csv copy.csv earlier.csv"),
			"warning: copy.csv repeats the ratings of data/gold.csv", "warning: earlier.csv repeats")
		text := succeed(t, command+"empty.csv data/gold.csv header.csv other.csv")
		kit.WantText(t, text, "warning: empty.csv holds no ratings", "warning: header.csv holds no ratings")
		if strings.Contains(text, "repeats the ratings") {
			t.Errorf("an annotator who differs is taken for a copy:\n%s", text)
		}
		fail(t, failed, command+"empty.csv header.csv", "header.csv has a header and no rows")
	}
	if e := result[audit.Evaluation](t, "evaluate run --gold copy.csv "+kit.Must(filepath.Abs("copy.csv"))(t)); e.Annotators != 1 {
		t.Errorf("one file, spelt two ways, counts as %d annotators", e.Annotators)
	}
}

func TestAColumnNamedClassLeavesTheClassesBreakdownAlone(t *testing.T) {
	givenDetectors(t, 80, 2, func(int, string) float64 { return 0.5 })
	kit.Write(t, ".", "data.csv", strings.Replace(string(kit.Read(t, "data.csv")), "event", "class", 1))
	kit.WantText(t, succeed(t, fromPredictions+"--class-column label --by class"), "\ne0 ")
	if by := kit.ReadJSON[run.Summary](t, "run/summary.json").Breakdowns; by["class"][0].Value != "c0" || by["column class"][0].Value != "e0" {
		t.Errorf("the breakdowns are %+v", by)
	}
}
