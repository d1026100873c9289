package main

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/audit/filter"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// shortcutRun makes a run from predictions, of 1,200 rows in pairs of one event. Half of the captions name their class,
// which the text detector sees, and the image detector has some skill everywhere. The manifest may be turned round.
func shortcutRun(t *testing.T, dir string, classes int, backwards bool) {
	rng := seeded.Rand(0, "shortcuts")
	rows, predictions := [][]string{}, [][]string{{"id", "condition"}}
	for class := range classes {
		predictions[0] = append(predictions[0], fmt.Sprint("p_c", class))
	}
	for i := range 1200 {
		id, class := fmt.Sprint("r", i), rng.IntN(classes)
		caption, skill := fmt.Sprintf("caption %d w%d", i, rng.IntN(30)), map[string]float64{"image": 1, "both": 3}
		if i%2 == 0 {
			caption += fmt.Sprint(" tell", class)
			skill["text"] = 6
		}
		rows = append(rows, []string{id, caption, fmt.Sprint("c", class), fmt.Sprint("e", i/4*2+i%2)})
		for _, condition := range []string{"image", "text", "both"} {
			odds := make([]float64, classes)
			for k := range odds {
				odds[k] = math.Exp(rng.NormFloat64())
			}
			odds[class] *= math.Exp(skill[condition])
			row := []string{id, condition}
			for _, o := range odds {
				row = append(row, fmt.Sprint(o/floats.Sum(odds)))
			}
			predictions = append(predictions, row)
		}
	}
	if backwards {
		slices.Reverse(rows)
	}
	writeCSV(t, dir+".csv", append([][]string{{"id", "text", "label", "event"}}, rows...))
	writeCSV(t, dir+"-p.csv", predictions)
	succeed(t, fmt.Sprintf("analyze %[1]s.csv --predictions %[1]s-p.csv --group-column event -o %[1]s", dir))
}

func sortedLines(t *testing.T, path string) []string {
	return slices.Sorted(strings.Lines(string(kit.Read(t, path))))
}

func TestMatchingAndWeightsLeaveOneModalityWithChance(t *testing.T) {
	for _, classes := range []int{2, 3} {
		t.Chdir(t.TempDir())
		shortcutRun(t, "run", classes, false)
		shortcutRun(t, "turned", classes, true)
		chance := 100 / float64(classes)
		for _, way := range []string{"--match", "--weights", "--match --whole-groups"} {
			f := result[filter.Result](t, "filter run --overwrite -o out.csv "+way)
			d := f.Kept.Detectors
			for name, a := range map[string]run.Accuracy{"image": d.Image, "text": d.Text, "words": *f.Kept.Words} {
				if a.Interval[0] > chance+3 || a.Interval[1] < chance-3 {
					t.Errorf("%d classes, %s: the %s detector has %+v", classes, way, name, a)
				}
			}
			if f.Before.Words.Accuracy < chance+20 || f.Before.Detectors.Image.Accuracy < chance+20 || d.Joint.Accuracy < 90 || f.Kept.Samples < 150 || math.Abs(d.Majority-chance) > 1 {
				t.Errorf("%d classes, %s: from %+v to %+v, with %+v", classes, way, f.Before, f.Kept, d)
			}
			turned := result[filter.Result](t, "filter turned --overwrite -o turned-out.csv "+way)
			if !slices.Equal(sortedLines(t, "out.csv"), sortedLines(t, "turned-out.csv")) || turned.Kept.Words.Accuracy != f.Kept.Words.Accuracy {
				t.Errorf("%d classes, %s: the result depends on the order of the rows", classes, way)
			}
		}
		events := map[string]int{}
		for _, row := range readCSV(t, "out.csv")[1:] {
			events[row[3]]++
		}
		if slices.Contains(slices.Collect(maps.Values(events)), 1) {
			t.Errorf("%d classes: --whole-groups has parted a group", classes)
		}
	}
	kit.Write(t, ".", "run-p.csv", "id,condition\n")
	fail(t, failed, "filter run --match -o x.csv", "run-p.csv is gone or has changed")
}

func TestTheEffectiveSizeIsThatOfTheWrittenWeights(t *testing.T) {
	t.Chdir(t.TempDir())
	shortcutRun(t, "run", 2, false)
	f := result[filter.Result](t, "filter run --weights -o weighted.csv")
	samePrefixes(t, "run.csv", "weighted.csv")
	var sum, squares, telling float64
	rows := readCSV(t, "weighted.csv")
	for _, row := range rows[1:] {
		weight := kit.Must(strconv.ParseFloat(row[4], 64))(t)
		if weight <= 0 {
			t.Fatalf("%s has no weight", row[0])
		}
		sum += weight
		squares += weight * weight
		if strings.Contains(row[1], "tell") {
			telling += weight
		}
	}
	if rows[0][4] != "weight" || math.Abs(sum-1200) > 0.01 || math.Abs(*f.EffectiveSize-sum*sum/squares) > 1e-6 || telling > 0.1*sum {
		t.Errorf("the weights sum to %v, %v of it in telling captions, and are worth %v rows and not %v", sum, telling, sum*sum/squares, *f.EffectiveSize)
	}
	kit.WantText(t, succeed(t, "filter run --weights -o again.csv"), fmt.Sprintf("an effective size of %.1f", sum*sum/squares))

	succeed(t, "analyze weighted.csv --predictions run-p.csv -o weighted")
	fail(t, wrongUsage, "filter weighted --weights -o x.csv", `has a column "weight" already`, "--weight-column")
	succeed(t, "filter weighted --weights --weight-column w2 -o twice.csv")
	samePrefixes(t, "weighted.csv", "twice.csv")
	fail(t, wrongUsage, "filter run --weights --match -o x.csv", "one of the two")
	fail(t, wrongUsage, "filter run --weights -o x.csv --control y.csv", "leave --control out")
	fail(t, wrongUsage, "filter run --match --weight-column w -o x.csv", "--weights")
	fail(t, wrongUsage, "filter run --match --device cpu -o x.csv", "--check-model")
	fail(t, wrongUsage, "filter run --drop-flagged -o x.csv", "predictions")
	fail(t, wrongUsage, "filter run --match --check-model other -o x.csv", "predictions")
	fail(t, wrongUsage, "filter run -o x.csv", "--match")
}

func TestSelectingOnTheLabelIsWarnedOfWhereItReversesAShortcut(t *testing.T) {
	givenDetectors(t, 400, 2, func(row int, condition string) float64 {
		return map[string]float64{"image": 0.5, "text": []float64{0.1, 0.9, 0.9, 0.9}[row/2%4], "both": 0.9}[condition]
	})
	succeed(t, fromPredictions)
	kit.WantText(t, succeed(t, "filter run --keep needs-both,unsolved --balance -o hard.csv"), "a shortcut is reversed in hard.csv: the text detector")

	t.Chdir(t.TempDir())
	shortcutRun(t, "run", 2, false)
	if out := succeed(t, "filter run --match -o matched.csv"); strings.Contains(out, "reversed") || strings.Contains(out, "still") {
		t.Errorf("matching is warned of:\n%s", out)
	}

	labelledRun(t, "apart", strings.Repeat("I", 40), "text,label", captioned("caption"))
	fail(t, failed, "filter apart --match -o x.csv", "no rows in common")
	kit.WantText(t, succeed(t, "filter apart --weights -o x.csv"), "standard deviations apart", "the image alone still tells the class")
}

func TestAMatchedSplitIsCheckedAsAnalyzeWouldCheckIt(t *testing.T) {
	workspace(t, 240)
	replant(t, "--quiet-cues word,tint --quiet-rate 0.15")
	kit.TinyModel(t, "second", 2, nil)
	editData(t, func(i int, row []string) {
		row[4] = fmt.Sprint("event", min(i, 200+i%20))
		if i == 0 {
			row[2] += strings.Repeat(" long", 80)
		}
	})
	editData(t, func(i int, row []string) {
		if i < 8 { // these are flagged
			row[1] += "|gone.png"
		}
	})
	const flags = " --group-column cue --views benefit --features store --device cpu"
	if whole := result[run.Summary](t, "analyze data/data.csv --model model -o run"+flags); len(whole.Shortcuts) == 0 {
		t.Fatal("there is no shortcut to begin with")
	}

	f := result[filter.Result](t, "filter run --match -o matched.csv --check-model second --device cpu")
	before, kept := f.Before.AsTestSet, f.Kept.AsTestSet
	if before.Image.Interval[0] < 53 || max(kept.Image.Interval[0], kept.Text.Interval[0]) > 50 || min(kept.Image.Interval[1], kept.Text.Interval[1]) < 50 {
		t.Errorf("as a test set, the rows go from %+v to %+v", before, kept)
	}
	for model, want := range map[string]*run.Detectors{"model": f.Kept.Detectors, "second": f.Kept.SecondModel} {
		got := result[run.Summary](t, "analyze matched.csv -o matched-"+model+" --model "+model+flags)
		if !reflect.DeepEqual(&got.Detectors, want) || len(got.Shortcuts) > 0 {
			t.Errorf("%s: analyze gives %+v and %v, and filter said %+v", model, got.Detectors, got.Shortcuts, want)
		}
	}

	// All rows hold the shortcuts, so here a refit has something to get wrong.
	f = result[filter.Result](t, "filter run --drop-flagged -o sound.csv --check-model second --check-features store --device cpu")
	for model, want := range map[string]*run.Detectors{"model": f.Kept.Detectors, "second": f.Kept.SecondModel} {
		rows := readCSV(t, "sound.csv")
		slices.Reverse(rows[1:])
		writeCSV(t, "turned.csv", rows)
		got := result[run.Summary](t, "analyze turned.csv --no-encode -o sound-"+model+" --model "+model+flags).Detectors
		if got.Joint.Accuracy < 55 || got.Image.Accuracy != want.Image.Accuracy || got.Text.Accuracy != want.Text.Accuracy || got.Joint.Accuracy != want.Joint.Accuracy {
			t.Errorf("%s: analyze gives %+v, and filter said %+v", model, got, want)
		}
	}
	var sound []string
	for _, s := range kit.Must(run.Open("run"))(t).Samples {
		if len(s.Flags) == 0 {
			sound = append(sound, s.ID)
		}
	}
	if len(sound) == 240 || !slices.EqualFunc(readCSV(t, "sound.csv")[1:], sound, func(row []string, id string) bool { return row[0] == id }) {
		t.Errorf("%d rows have no flag, and %d were kept", len(sound), f.Kept.Samples)
	}
	fail(t, wrongUsage, "filter run --match -o x.csv --check-model model --device cpu", "the run's own model")
}

func TestThreeClassesAreMatchedByWhatIsSaidOfEach(t *testing.T) {
	workspace(t, 180)
	replant(t, "--rate 0")
	editData(t, func(i int, row []string) {
		row[3] = []string{"real", "fake", "satire"}[i%3]
		if i%6 == 2 {
			row[2] += " says the onion"
		}
	})
	succeed(t, analyze+"--views benefit -o run")
	f := result[filter.Result](t, "filter run --match -o matched.csv")
	// 30 rows of satire lack the phrase.
	told := strings.Count(string(kit.Read(t, "matched.csv")), "onion")
	if n := f.Kept.Classes["satire"]; n < 25 || f.Kept.Classes["real"] != n || f.Kept.Classes["fake"] != n || told > 1 {
		t.Errorf("kept %v, and %d with the phrase", f.Kept.Classes, told)
	}
}

func TestAMovedReleasedRunCanBeMatchedAndWeighted(t *testing.T) {
	t.Chdir(t.TempDir())
	kit.OK(t, os.CopyFS("project", os.DirFS(filepath.Join(packageDir, "testdata/released"))))
	before := snapshot(t, "project")
	for _, name := range []string{"first", "three"} {
		f := result[filter.Result](t, "filter project/runs/"+name+" --weights -o "+name+".csv")
		if rows := readCSV(t, name+".csv"); len(rows) != 1+f.Before.Samples || f.EffectiveSize == nil {
			t.Errorf("%s: %d rows were written of %d", name, len(rows)-1, f.Before.Samples)
		}
	}
	if f := result[filter.Result](t, "filter project/runs/first --match -o matched.csv"); f.Kept.Classes["real"] != f.Kept.Classes["fake"] || f.Before.Metadata == nil {
		t.Errorf("kept %+v", f.Kept)
	}
	fail(t, wrongUsage, "filter project/runs/first --drop-flagged -o x.csv", "method 1")
	if !maps.Equal(before, snapshot(t, "project")) {
		t.Error("the project has changed")
	}
}
