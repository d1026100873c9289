package main

import (
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

type relabelled struct {
	Learned     *run.Learned
	Calibration *run.Tuning
}

// The planted gold here is the opposite of what the thresholds say, so only a rule that learns can agree with it.
func TestARuleIsLearnedFromGoldAndCarriedToOtherData(t *testing.T) {
	workspace(t, 300)
	replant(t, "--quiet-cues word,tint --quiet-rate 0.2")
	editData(t, func(i int, row []string) {
		if row[3] == "real" && i%2 == 0 {
			row[3] = "satire"
		}
	})
	truth := map[string]string{}
	for _, row := range readCSV(t, "data/gold.csv")[1:] {
		truth[row[0]] = map[string]string{"UI": "UT", "MB": "MB", "UT": "UI"}[row[1]]
	}
	writeGold := func(path string, from, to int, label func(id string) string) {
		rows := [][]string{{"id", "bias"}}
		for _, row := range readCSV(t, "data/data.csv")[1+from : 1+to] {
			rows = append(rows, []string{row[0], label(row[0])})
		}
		writeCSV(t, path, rows)
	}
	planted := func(id string) string { return truth[id] }
	writeGold("seen.csv", 0, 120, planted)
	writeGold("unseen.csv", 120, 220, planted)
	writeGold("other.csv", 220, 300, planted)
	part(t, "old", 0, 220)
	part(t, "new", 220, 300)
	succeed(t, "analyze data/old.csv --model model --device cpu -o old --features store")

	printed := succeed(t, "relabel old -o learned --learn seen.csv")
	kit.WantText(t, printed, "always-MB", "the rule before", "this rule, cross-validated", "kappa")
	v := kit.ReadJSON[run.Info](t, "learned/run.json").Learned.Validation
	if v.CrossValidated.Accuracy < 85 || v.Before.Accuracy > 65 || strings.Contains(printed, "does not beat") {
		t.Errorf("the rule is validated as %+v", v)
	}
	wantHonest := func(dir, gold string) {
		t.Helper()
		if e := result[audit.Evaluation](t, "evaluate "+dir+" --gold "+gold); e.Methods["bias"].Accuracy < 85 || *e.Methods["bias"].Kappa < 0.7 || e.Tuned != 0 {
			t.Errorf("%s has %+v, and has seen %d of the samples", dir, e.Methods["bias"], e.Tuned)
		}
	}
	wantHonest("learned", "unseen.csv")
	for _, target := range []string{"learned", "learned/samples.csv"} {
		kit.WantText(t, succeed(t, "evaluate "+target+" --gold seen.csv"),
			"The rule was learned from 120 of these samples", "warning: the rule was learned from 120 of these 120", "cross-validated")
	}
	p := map[string]map[string]float64{"UI": number(t, "learned", "p_UI"), "MB": number(t, "learned", "p_MB"), "UT": number(t, "learned", "p_UT")}
	for id, label := range column(t, "learned", "bias") {
		if math.Abs(p["UI"][id]+p["MB"][id]+p["UT"][id]-1) > 1e-4 || p[label][id] < max(p["UI"][id], p["MB"][id], p["UT"][id]) {
			t.Fatalf("%s is %s with the probabilities %v, %v and %v", id, label, p["UI"][id], p["MB"][id], p["UT"][id])
		}
	}

	t.Run("it is carried", func(t *testing.T) {
		succeed(t, "analyze data/new.csv --detectors learned -o screened")
		wantHonest("screened", "other.csv")
		succeed(t, "analyze data/new.csv --detectors old -o plain --features store")
		succeed(t, "relabel plain -o carried --rule-from learned")
		sameFile(t, "screened/samples.csv", "carried/samples.csv")

		// Its own rows are known under other ids.
		rows := readCSV(t, "data/data.csv")[:2]
		writeCSV(t, "renamed.csv", [][]string{{"id", "bias"}, {"renamed", truth[rows[1][0]]}})
		rows[1][0] = "renamed"
		writeCSV(t, "data/renamed.csv", rows)
		succeed(t, "analyze data/renamed.csv --detectors learned -o renamed")
		kit.WantText(t, succeed(t, "evaluate renamed --gold renamed.csv"), "learned from 1 of these 1")

		succeed(t, "relabel old -o tuned --calibrate seen.csv")
		succeed(t, "relabel learned -o thresholds --rule-from tuned")
		sameFile(t, "tuned/samples.csv", "thresholds/samples.csv")
		kit.WantText(t, succeed(t, "evaluate thresholds --gold seen.csv"), "tuned on 120")

		succeed(t, "analyze data/new.csv --model model --classes fake,real -o two --features store")
		succeed(t, "relabel two -o two-learned --learn "+subset(t, "other.csv", "two"))
		refuse(t, failed, "relabel old -o x --rule-from two-learned", `not "satire"`)
		succeed(t, "analyze data/new.csv --model model --views benefit -o lean --features store")
		refuse(t, failed, "relabel lean -o x --rule-from learned", "needs the flow view")
	})

	t.Run("gold that means nothing is warned of", func(t *testing.T) {
		rng := seeded.Rand(0, "shuffled")
		writeGold("shuffled.csv", 0, 220, func(string) string { return []string{"UI", "MB", "MB", "MB", "UT"}[rng.IntN(5)] })
		for _, flag := range []string{"--learn", "--calibrate-for macro-f1 --calibrate"} {
			kit.WantText(t, succeed(t, "relabel old -o noise --overwrite "+flag+" shuffled.csv"), "does not beat always-MB in accuracy", "may have learned nothing")
		}
		writeGold("same.csv", 0, 40, func(string) string { return "MB" })
		kit.WantText(t, succeed(t, "relabel old -o noise --overwrite --learn same.csv"), "may have learned nothing")
		writeGold("few.csv", 0, 10, planted)
		refuse(t, failed, "relabel old -o y --learn few.csv", "--learn needs 20")
		refuse(t, failed, "relabel old -o learned --learn unseen.csv", "differs in its learned rule")
		refuse(t, wrongUsage, "relabel old -o y --learn seen.csv --calibrate seen.csv", "choose one")
		refuse(t, wrongUsage, "relabel old -o y --calibrate seen.csv --calibrate-for kappa", "macro-f1")
		refuse(t, wrongUsage, "relabel learned -o y --epsilon 0.3", "--vote mean")
	})

	t.Run("annotate asks where the rule is least sure", func(t *testing.T) {
		kit.WantText(t, succeed(t, "annotate learned --uncertain -n 10 -o ask"), "not a random draw")
		page, margin, taught, group := string(kit.Read(t, "ask/index.html")), number(t, "learned", "margin"), column(t, "learned", "taught"), column(t, "learned", "group")
		asked, covered, widest := 0, map[string]bool{}, 0.0
		for id := range margin {
			if strings.Contains(page, `"`+id+`"`) {
				asked++
				widest = max(widest, margin[id])
				if taught[id] == "true" || covered[group[id]] {
					t.Errorf("%s teaches nothing new", id)
				}
				covered[group[id]] = true
			}
		}
		if all := slices.Sorted(maps.Values(margin)); asked != 10 || widest > all[len(all)/4] {
			t.Errorf("%d samples are asked for, with margins up to %v", asked, widest)
		}
	})

	t.Run("it outlasts the features, and can be left", func(t *testing.T) {
		kit.OK(t, os.RemoveAll("store"))
		succeed(t, "relabel learned -o by --by cue")
		sameFile(t, "learned/samples.csv", "by/samples.csv")
		succeed(t, "relabel learned -o left --vote mean")
		sameFile(t, "old/samples.csv", "left/samples.csv")
		refuse(t, failed, "relabel old -o y --learn seen.csv", "--store")
		for range 2 {
			succeed(t, "export learned -o learned.npz")
		}
		if got := readNPZ(t, "learned.npz")["p_UT"].values[0]; math.Abs(got-p["UT"][readCSV(t, "seen.csv")[1][0]]) > 1e-5 {
			t.Errorf("the export has p_UT %v", got)
		}
	})
}

// subset keeps the rows of a gold file that a run has.
func subset(t *testing.T, gold, dir string) string {
	rows, has := readCSV(t, gold), column(t, dir, "id")
	writeCSV(t, "subset.csv", slices.Concat(rows[:1], slices.DeleteFunc(rows[1:], func(row []string) bool { return has[row[0]] == "" })))
	return "subset.csv"
}

func TestCalibrationMeetsItsAim(t *testing.T) {
	workspace(t, 200)
	replant(t, "--quiet-cues word,tint --quiet-rate 0.2")
	succeed(t, analyze+"-o run")
	// Under half of the cued rows are biased in this gold, so MB for all is the most accurate rule.
	rows, cued := readCSV(t, "data/gold.csv"), 0
	for _, row := range rows[1:] {
		if row[1] != "MB" {
			cued++
			if cued%3 != 0 {
				row[1] = "MB"
			}
		}
	}
	writeCSV(t, "gold.csv", rows)
	tuned := map[string]audit.Method{}
	for aim, flag := range map[string]string{"accuracy": "", "macro-f1": "--calibrate-for macro-f1"} {
		if c := result[relabelled](t, "relabel run -o "+aim+" --calibrate gold.csv "+flag).Calibration; c.Aim != aim || c.Validation.CrossValidated.Accuracy != c.CrossValidated {
			t.Errorf("the tuning is recorded as %+v", c)
		}
		tuned[aim] = result[audit.Evaluation](t, "evaluate "+aim+" --gold gold.csv").Methods["bias"]
	}
	if a, f := tuned["accuracy"], tuned["macro-f1"]; a.Accuracy <= f.Accuracy || f.MacroF1 <= a.MacroF1 {
		t.Errorf("tuned for accuracy: %+v; for macro-F1: %+v", a, f)
	}
}
