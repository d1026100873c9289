package main

import (
	"image"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// part writes some rows of data/data.csv as another manifest.
func part(t *testing.T, name string, from, to int) {
	rows := readCSV(t, "data/data.csv")
	writeCSV(t, "data/"+name+".csv", slices.Concat(rows[:1], rows[1+from:1+to]))
}

// records gives each sample's cells of samples.csv by its id, but for its group, which is a number among its run's.
func records(t *testing.T, dir string) map[string]string {
	rows, byID := readCSV(t, dir+"/samples.csv"), map[string]string{}
	group := slices.Index(rows[0], "group")
	for _, row := range rows[1:] {
		byID[row[0]] = strings.Join(slices.Delete(row, group, group+1), ",")
	}
	return byID
}

func TestSavedDetectorsLabelNewRowsAlikeInAnyCompany(t *testing.T) {
	workspace(t, 260)
	replant(t, "--quiet-cues word,tint --quiet-rate 0.2")
	part(t, "old", 0, 200)
	part(t, "new", 200, 260)
	succeed(t, "analyze data/old.csv --model model --device cpu -o old --epsilon 0.2 --features store")
	kit.WantText(t, succeed(t, "analyze data/new.csv --detectors old -o new"), "The detectors are those of")

	// They are the detectors that --train would fit again, with the rule of their run.
	succeed(t, "analyze data/new.csv --train data/old.csv --model model --device cpu -o trained --epsilon 0.2 --features store")
	all, bias := records(t, "new"), column(t, "new", "bias")
	if len(all) != 60 || !maps.Equal(all, records(t, "trained")) {
		t.Error("--detectors and --train give other results")
	}
	right := 0
	for _, row := range readCSV(t, "data/gold.csv")[1:] {
		if row[1] != "MB" && bias[row[0]] == row[1] {
			right++
		}
	}
	if right < 15 {
		t.Errorf("only %d new rows with a cue are found", right)
	}

	for _, at := range []int{200, 231, 259} {
		part(t, "one", at, at+1)
		o := audit.Options{Data: []string{"data/one.csv"}, Out: "one", Overwrite: true}
		id := kit.Must(audit.Screen(t.Context(), "old", o))(t).Samples[0].ID
		if got := records(t, "one")[id]; got != all[id] {
			t.Errorf("alone, a row has\n%s\nand among others\n%s", got, all[id])
		}
	}
	for _, line := range []string{"relabel one -o paper --rule paper", "export one --features -o one.npz", "explain one " + readCSV(t, "one/samples.csv")[1][0]} {
		succeed(t, line)
	}

	t.Run("copies of the run's rows are flagged, and scored without them", func(t *testing.T) {
		rows := readCSV(t, "data/data.csv")
		copied, saved := slices.Clone(rows[1]), slices.Clone(rows[201])
		saved[1] = "brighter.png"
		kit.OK(t, imaging.Save(imaging.AdjustBrightness(kit.Must(imaging.Open("data/"+rows[2][1]))(t), 3), "data/brighter.png"))
		writeCSV(t, "data/copies.csv", [][]string{rows[0], copied, saved, rows[202]})
		kit.WantText(t, succeed(t, "analyze data/copies.csv --detectors old -o copies"), "are copies or near copies")
		flags := column(t, "copies", "flags")
		if flags[copied[0]] != "near-copy" || flags[saved[0]] != "near-copy" || flags[rows[202][0]] != column(t, "new", "flags")[rows[202][0]] {
			t.Errorf("the flags are %v", flags)
		}
		if got, want := number(t, "copies", "p_both")[copied[0]], number(t, "old", "p_both")[copied[0]]; got < want-1e-4 || got > want+1e-4 {
			t.Errorf("the copy has p_both %v, and the row in its own run %v", got, want)
		}
	})

	t.Run("what would be misread is refused", func(t *testing.T) {
		const screen = "analyze data/new.csv -o x --detectors "
		refuse(t, failed, screen+"new", "no detectors of its own", "old")
		refuse(t, failed, screen+"old --model "+checkpoint("laion"), "other weights", "--model")
		refuse(t, wrongUsage, screen+"old --train data/old.csv", "leave --train")
		refuse(t, failed, "analyze data/new.csv --detectors old -o old --overwrite", "whose detectors are used")
		refuse(t, failed, "analyze data/new.csv --detectors trained -o new", "differs in its detectors")

		rows := readCSV(t, "data/new.csv")
		rows[1][3] = "satire"
		writeCSV(t, "data/mixed.csv", rows[:4])
		if s := result[run.Summary](t, "analyze data/mixed.csv --detectors old -o mixed"); s.Samples != 2 || s.Skipped["unknown class"] != 1 {
			t.Errorf("%d samples are labelled, and %v skipped", s.Samples, s.Skipped)
		}
		writeCSV(t, "data/mixed.csv", rows[:2])
		refuse(t, failed, "analyze data/mixed.csv --detectors old -o x", "satire", "fake, real")

		kit.OK(t, os.Truncate("old/state/detectors.gob", 100))
		refuse(t, failed, screen+"old", "detectors.gob is missing or damaged")
	})
}

func TestAReleasedRunIsToldHowToGetDetectors(t *testing.T) {
	releasedProject(t)
	const screen = "analyze project/data/data.csv -o new --detectors "
	refuse(t, failed, screen+"project/runs/first", "has no saved detectors", "run its analyze command again", "--features")
	refuse(t, failed, screen+"project/runs/three", "made from predictions")

	succeed(t, "analyze"+releasedData+"-o again")
	refuse(t, failed, screen+"again", "token basis", "--features")
	succeed(t, screen+"again --features project/store")
}

// The figures are those that the release of format 3 gave.
func TestStoredDetectorsOfFormat3StillGiveTheirScores(t *testing.T) {
	workspace(t, 40)
	kit.OK(t, os.CopyFS("stored", os.DirFS(filepath.Join(packageDir, "testdata/formats/3"))))
	row := []string{"new", noise(t, "new", 32, image.Rectangle{}), "picture of some shocking news", "fake"}
	writeCSV(t, "data/new.csv", [][]string{{"id", "image", "text", "label"}, row})
	succeed(t, "analyze data/new.csv --detectors stored --model model --device cpu -o new")
	for name, want := range map[string]float64{"p_image": 0.5, "p_text": 0.9957, "gap_flow": -0.8394, "gap_causal": -0.8394, "s_it": 0.9591} {
		if got := number(t, "new", name)["new"]; !(math.Abs(got-want) < 0.01) {
			t.Errorf("%s is %v, and was %v", name, got, want)
		}
	}
}

// testdata/screening is never changed. Its run has saved detectors and a learned rule, and labelled.csv is what they
// made of new.csv when they were saved.
func TestStoredDetectorsAndRulesStillGiveTheirLabels(t *testing.T) {
	workspace(t, 120)
	kit.OK(t, os.CopyFS("stored", os.DirFS(filepath.Join(packageDir, "testdata/screening"))))
	succeed(t, "analyze stored/new.csv --detectors stored/run --model model --device cpu -o new")

	rows := readCSV(t, "stored/labelled.csv")
	bias := column(t, "new", "bias")
	// These have copies in several folds, and their stored flow is that of networks which had seen one.
	leaked := []string{"scene-163", "scene-164", "scene-168", "scene-169"}
	for _, s := range kit.Must(run.Open("new"))(t).Samples {
		if slices.Contains(s.Folds, -1) != slices.Contains(leaked, s.ID) {
			t.Errorf("%s has the folds %v", s.ID, s.Folds)
		}
	}
	for _, name := range []string{"p_image", "p_text", "p_both", "gap_flow", "gap_causal", "p_UI", "p_UT"} {
		got := number(t, "new", name)
		for _, row := range rows[1:] {
			if name == "gap_flow" && slices.Contains(leaked, row[0]) {
				continue
			}
			want := kit.Must(strconv.ParseFloat(row[slices.Index(rows[0], name)], 64))(t)
			if label := row[slices.Index(rows[0], "bias")]; bias[row[0]] != label || !(math.Abs(got[row[0]]-want) < 0.01) {
				t.Errorf("%s is %s with %s %v, and was %s with %v", row[0], bias[row[0]], name, got[row[0]], label, want)
			}
		}
	}
}
