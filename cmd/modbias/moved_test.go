package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// project makes a folder "project" with data, a store and a run, and returns what filter and relabel make there.
func project(t *testing.T) (split string, pictures int) {
	workspace(t, 60)
	kit.OK(t, os.Mkdir("project", 0o777))
	kit.OK(t, os.Rename("data", "project/data"))
	succeed(t, "analyze project/data/data.csv --model model --features project/store -o project/runs/first")
	return useRun(t, "project", "")
}

// useRun runs the commands that need a run's data, and checks that nothing is left out.
func useRun(t *testing.T, dir, flags string) (split string, pictures int) {
	t.Helper()
	first := dir + "/runs/first "
	text := succeed(t, "filter "+first+"--keep MB,UI,UT --overwrite -o "+dir+"/splits/all.csv "+flags)
	text += succeed(t, "relabel "+first+"--by cue --overwrite -o "+dir+"/runs/second "+flags)
	succeed(t, "annotate "+first+"-n 5 -o "+t.TempDir()+" "+flags)
	succeed(t, "inspect --strict "+dir+"/splits/all.csv")
	succeed(t, "export "+dir+"/runs/second --features -o "+dir+"/all.npz")
	report := string(kit.Read(t, dir, "runs/second/report.html"))
	if strings.Contains(text+report, "not found") {
		t.Errorf("something was not found:\n%s", text)
	}
	return string(kit.Read(t, dir, "splits/all.csv")), strings.Count(report, "data:image/")
}

func TestAProjectCanBeCopiedAndRenamed(t *testing.T) {
	split, pictures := project(t)
	same := func(dir string) {
		t.Helper()
		if gotSplit, got := useRun(t, dir, ""); gotSplit != split || got != pictures || got == 0 {
			t.Errorf("in %s the report has %d of %d pictures, and the split is\n%.200s", dir, got, pictures, gotSplit)
		}
	}
	kit.OK(t, os.CopyFS("elsewhere/copy", os.DirFS("project")))
	same("elsewhere/copy") // its split must lead to its own images, though the old ones are still there
	kit.OK(t, os.Rename("project", "renamed"))
	same("renamed")
	refuse(t, failed, "filter renamed/runs/first --keep MB --overwrite -o renamed/data/data.csv", "the run's own input")
}

func TestARunThatMovedAloneFindsItsDataByTheOldPath(t *testing.T) {
	_, pictures := project(t)
	away := t.TempDir()
	kit.OK(t, os.Rename("project/runs", away+"/runs"))
	kit.Write(t, away, "data/data.csv", "another data set of the same name")
	if _, got := useRun(t, away, ""); got != pictures {
		t.Errorf("the report has %d of %d pictures", got, pictures)
	}
}

func TestDataThatMovedAloneIsNamedWithAFlag(t *testing.T) {
	_, pictures := project(t)
	away := filepath.Join(t.TempDir(), "benchmark")
	kit.OK(t, os.Rename("project/data", away))
	fail(t, failed, "filter project/runs/first --keep MB -o x.csv", "data.csv is gone", "--data")
	fail(t, failed, "annotate project/runs/first -o page", "--data")
	fail(t, failed, "annotate project/runs/first -o page --data model", "--data model does not hold data.csv")
	fail(t, failed, "annotate project/runs/first -o page --images model", "--images model does not hold")
	kit.WantText(t, succeed(t, "relabel project/runs/first -o project/runs/first"), "warning: some of the run's images were not found: 60 of 60", "--data")
	for _, flags := range []string{"--data " + away, "--data " + away + "/data.csv"} {
		if _, got := useRun(t, "project", flags); got != pictures {
			t.Errorf("with %s the report has %d of %d pictures", flags, got, pictures)
		}
	}
	// Now only the images are elsewhere.
	kit.Write(t, "project", "data/data.csv", kit.Read(t, away, "data.csv"))
	if _, got := useRun(t, "project", "--images "+away); got != pictures {
		t.Errorf("with --images the report has %d of %d pictures", got, pictures)
	}

	kit.OK(t, os.Rename("project/store", away+"/kept"))
	kit.WantText(t, succeed(t, "relabel project/runs/first -o third"), "warning: the run's feature store was not found", "--store")
	succeed(t, "encode project/data/data.csv --images "+away+" --model model --limit 5 --features other")
	fail(t, failed, "relabel project/runs/first -o fourth --store other", "does not hold the features")
	succeed(t, "relabel project/runs/first -o fourth --store "+away+"/kept")
	succeed(t, "export fourth --features -o all.npz")
}

func TestImagesThatAreGoneDoNotHideTheOthers(t *testing.T) {
	project(t)
	kit.OK(t, os.Rename("project", "renamed"))
	for _, row := range readCSV(t, "renamed/data/data.csv")[1:31] {
		kit.OK(t, os.Remove("renamed/data/"+row[1]))
	}
	kit.WantText(t, succeed(t, "relabel renamed/runs/first -o again"), "not found: 30 of 60")
}

func TestImagesInsideAManifestAreUnpackedAgain(t *testing.T) {
	workspace(t, 40)
	type pair struct {
		Image struct {
			Bytes []byte `parquet:"bytes"`
		} `parquet:"image"`
		Text  string `parquet:"text"`
		Label string `parquet:"label"`
	}
	var pairs []pair
	for _, row := range readCSV(t, "data/data.csv")[1:] {
		p := pair{Text: row[2], Label: row[3]}
		p.Image.Bytes = kit.Read(t, "data", row[1])
		pairs = append(pairs, p)
	}
	kit.OK(t, parquet.WriteFile("inside.parquet", pairs))
	succeed(t, "analyze inside.parquet --model model -o run")
	kit.OK(t, os.RemoveAll(filepath.Join(os.Getenv("MODBIAS_CACHE"), "images")))
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t)) // as on another machine
	kit.WantText(t, succeed(t, "annotate run -n 40 -o page"), "shows 40 samples")
}

func TestFoldersOfCaptionFilesAreAnalysedMovedAndFiltered(t *testing.T) {
	workspace(t, 80)
	for i, row := range readCSV(t, "data/data.csv")[1:] {
		name := fmt.Sprintf("project/%s/%d", row[3], i)
		kit.Write(t, ".", name+".png", kit.Read(t, "data", row[1]))
		kit.Write(t, ".", name+".txt", row[2])
	}
	succeed(t, strings.Replace(analyze, "data/data.csv", "project/fake project/real", 1)+"-o project/run")
	kit.OK(t, os.Rename("project", "moved"))
	kit.WantText(t, succeed(t, "filter moved/run --keep UI,MB,UT -o out/even.csv"), "holds 80 rows")
	kit.WantText(t, succeed(t, "inspect out/even.csv"), "fake 40, real 40")

	kit.Write(t, "moved/fake", "new.txt", "a further caption")
	fail(t, failed, "filter moved/run --keep UI,MB,UT -o out/again.csv", "has changed since the run")
}
