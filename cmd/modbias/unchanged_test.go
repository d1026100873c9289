package main

import (
	"encoding/json"
	"fmt"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestEditsToARunOutliveItsReplacement(t *testing.T) {
	workspace(t, 60)
	succeed(t, analyze+"-o run --by cue")
	kit.Write(t, "run", "samples.csv", string(kit.Read(t, "run/samples.csv"))+"looked at twice\n")
	kit.WantText(t, succeed(t, analyze+"-o run --by cue"), "was edited", "samples.edited-")

	editData(t, func(_ int, row []string) { row[4] += "!" })
	fail(t, failed, analyze+"-o run --by cue", "values of its --by columns")
	succeed(t, analyze+"-o run --by cue --epsilon 0.01 --overwrite")
	copies := kit.Must(filepath.Glob("run/*.edited-*"))(t)
	if len(copies) != 1 {
		t.Fatalf("the copies are %q; want only that of the edited file", copies)
	}
	kit.WantText(t, string(kit.Read(t, copies[0])), "looked at twice")
}

func TestFilterNoticesChangedCaptionsAndImages(t *testing.T) {
	workspace(t, 60)
	var pairs, items []map[string]any
	rows := readCSV(t, "data/data.csv")[1:]
	for i, row := range rows {
		pairs = append(pairs, map[string]any{"id": i, "image_id": i, "falsified": row[3] == "fake"})
		items = append(items, map[string]any{"id": i, "caption": row[2], "image_path": row[1]})
	}
	kit.Write(t, "data", "val.json", kit.Must(json.Marshal(pairs))(t))
	captions := string(kit.Must(json.Marshal(items))(t))
	kit.Write(t, "data", "data.json", captions)
	succeed(t, "analyze data/val.json --model model --device cpu -o run")

	const filter = "filter run --keep UI,MB,UT -o split.json"
	kit.Write(t, "data", "data.json", strings.ReplaceAll(captions, `"caption":"`, `"caption":"edited `))
	fail(t, failed, filter, "data.json has changed")
	kit.Write(t, "data", "data.json", captions)
	kit.Write(t, "data", rows[7][1], kit.Read(t, "data", rows[8][1]))
	fail(t, failed, filter, rows[7][1]+" has changed")
}

func TestFilesThatEachCountTheirRowsLoseNone(t *testing.T) {
	workspace(t, 60)
	part(t, "same", 0, 10)
	succeed(t, "inspect data/data.csv data/same.csv")
	editData(t, func(i int, row []string) { row[0] = fmt.Sprint(i % 30) })
	part(t, "a", 0, 30)
	part(t, "b", 30, 60)
	fail(t, failed, "analyze data/a.csv data/b.csv --model model -o run", "b.csv line 2", "a.csv line 2", "--id-column none")
	if s := result[run.Summary](t, "analyze data/a.csv data/b.csv --model model -o run --id-column none"); s.Samples != 60 {
		t.Errorf("%d samples are labelled", s.Samples)
	}
}

func TestScreeningReadsRowsAndFindsItsModelAsItsRunDid(t *testing.T) {
	workspace(t, 100)
	replant(t, "")
	rows := readCSV(t, "data/data.csv")
	for i, row := range rows[1:] {
		rows[i+1] = append(row, row[2], fmt.Sprint(i%40))
		rows[i+1][2] = "decoy"
	}
	rows[0] = append(rows[0], "headline", "incident")
	writeCSV(t, "data/data.csv", rows)
	part(t, "old", 0, 80)
	part(t, "new", 80, 100)
	const columns = " --text-column headline --group-column 7"
	succeed(t, "analyze data/old.csv --model model --device cpu -o old"+columns)
	succeed(t, "analyze data/new.csv --detectors old -o told"+columns)
	t.Chdir("data")
	succeed(t, "analyze new.csv --detectors ../old -o ../untold")
	sameFile(t, "../told/samples.csv", "../untold/samples.csv")

	writeCSV(t, "plain.csv", [][]string{rows[0][:4], rows[90][:4]})
	kit.WantText(t, succeed(t, "analyze plain.csv --detectors ../old -o plain"), "--text-column headline", "--group-column incident")
	kit.OK(t, os.RemoveAll("../model"))
	fail(t, failed, "analyze new.csv --detectors ../old -o lost", "was not found", "--model")
}

func TestAnOpenRunOutlivesItsReplacement(t *testing.T) {
	workspace(t, 60)
	succeed(t, analyze+"-o run")
	opened, want := kit.Must(run.Open("run"))(t), kit.Read(t, "run/state/detectors.gob")
	succeed(t, analyze+"-o run --seed 1 --overwrite")
	if got := kit.Must(opened.Attachment("state/detectors.gob"))(t); !slices.Equal(got, want) {
		t.Error("the detectors are not those of the run that was opened")
	}
}

func TestOneLostTextureDoesNotCostAllTheOthers(t *testing.T) {
	workspace(t, 60)
	succeed(t, "encode data/data.csv --model model --device cpu --features store")
	textures := kit.Must(filepath.Glob("store/*/*.more"))(t)[0]
	kit.OK(t, os.Truncate(textures, int64(len(kit.Read(t, textures))-1)))
	fail(t, failed, analyze+"-o run --features store --no-encode", "lacks the texture of 1 of", "run encode")
	succeed(t, analyze+"-o run --features store")
}

func TestTransparentPicturesNeverGetTheFeaturesOfTheirHiddenColours(t *testing.T) {
	workspace(t, 60)
	editData(t, func(i int, row []string) {
		if i < 4 {
			ink := imaging.New(8, 8, color.Transparent)
			ink.Set(i, i, color.Black)
			row[1] = fmt.Sprint("ink", i, ".png")
			kit.OK(t, imaging.Save(ink, "data/"+row[1]))
		}
	})
	succeed(t, analyze+"-o run")
	for i, s := range kit.Must(run.Open("run"))(t).Samples {
		// Earlier releases stored every picture under its file's hash.
		if picture := s.AsRead().Image; (picture.Key() != picture.Hash) != (i < 4) {
			t.Errorf("%s has the wrong key", s.Image)
		}
	}
	succeed(t, "export run --features -o all.npz")
	succeed(t, "filter run --keep UI,MB,UT -o split.csv")
}

func TestPlantKeepsCaptionsAsTheyAre(t *testing.T) {
	workspace(t, 60)
	rows := readCSV(t, "data/scenes.csv")
	for _, row := range rows[1:] {
		row[2] = "@user " + row[2]
	}
	writeCSV(t, "data/scenes.csv", rows)
	succeed(t, "plant data/scenes.csv -o planted")
	if planted := string(kit.Read(t, "planted/data.csv")); strings.Contains(planted, "'@") || !strings.Contains(planted, ",@user") {
		t.Errorf("got\n%s", planted)
	}
}

func TestFiguresThatDoNotBelongTogetherAreNamed(t *testing.T) {
	releasedProject(t)
	succeed(t, "analyze"+releasedData+"-o again")
	for _, command := range []string{"compare --table shares --format latex", "figures -o figures"} {
		kit.WantText(t, succeed(t, command+" project/runs/first again"), "mix methods", "method 1 (first)")
	}
	ends := kit.Must(run.Open("again"))(t).Summary.Shares["bias"]["MB"].Refitted
	kit.WantText(t, succeed(t, "compare project/runs/first again --format csv"), "MB_low_with_fitting", fmt.Sprintf("%.6f,%.6f", ends[0], ends[1]))
	kit.WantText(t, succeed(t, "compare project/runs/first again"), "with the fitting, but for the runs without refits: first")

	succeed(t, "filter again --weights -o weighted.csv")
	kit.WantText(t, succeed(t, "inspect weighted.csv"), `the column "weight" is not used`)
}
