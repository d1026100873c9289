package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// These tests hold the commands to one promise: none destroys what it did not write.

// snapshot reads every file below a folder.
func snapshot(t *testing.T, dir string) map[string]string {
	contents := map[string]string{}
	for _, name := range kit.Files(t, kit.Must(filepath.Abs(dir))(t)) {
		content, _ := os.ReadFile(filepath.Join(dir, name)) // a link to a folder has none
		contents[name] = string(content)
	}
	return contents
}

// refuse is fail for a command that must also leave every file as it was.
func refuse(t *testing.T, want int, line string, parts ...string) {
	t.Helper()
	before := snapshot(t, ".")
	fail(t, want, line, parts...)
	if !maps.Equal(before, snapshot(t, ".")) {
		t.Errorf("modbias %s changed files", line)
	}
}

// predict writes p.csv for data/data.csv: the image detector always says real, and the text detector knows nothing.
func predict(t *testing.T) {
	text := "id,condition,p_real,p_fake\n"
	for _, row := range readCSV(t, "data/data.csv")[1:] {
		text += fmt.Sprintf("%[1]s,image,0.9,0.1\n%[1]s,text,0.5,0.5\n%[1]s,both,0.8,0.2\n", row[0])
	}
	kit.Write(t, ".", "p.csv", text)
}

func TestExportReplacesOnlyExports(t *testing.T) {
	workspace(t, 40)
	type pair struct {
		ID    string `parquet:"id"`
		Image string `parquet:"image"`
		Text  string `parquet:"text"`
		Label string `parquet:"label"`
	}
	type prediction struct {
		ID        string `parquet:"id"`
		Condition string `parquet:"condition"`
	}
	var pairs []pair
	for _, row := range readCSV(t, "data/data.csv")[1:] {
		pairs = append(pairs, pair{row[0], row[1], row[2], row[3]})
	}
	kit.OK(t, parquet.WriteFile("data/data.parquet", pairs))
	kit.OK(t, parquet.WriteFile("other.parquet", pairs[:5]))
	kit.OK(t, parquet.WriteFile("predictions.parquet", []prediction{{"a", "image"}}))
	kit.OK(t, os.Link("data/data.parquet", "linked.npz"))
	kit.Write(t, ".", "picture.npz", kit.Read(t, "data/scenes/000.png"))
	succeed(t, "analyze data/data.parquet --model model -o run")

	for path, role := range map[string]string{
		"data/data.parquet": "the run's own input", "linked.npz": "the run's own input", "other.parquet": "a manifest",
		"predictions.parquet": "a predictions file", "picture.npz": "an image", "run/state/x.npz": "part of the run",
	} {
		refuse(t, failed, "export run -o "+path, path+" is "+role)
		refuse(t, failed, "export run --overwrite -o "+path, path+" is "+role)
	}
	refuse(t, failed, "export run -o model/model.safetensors", "is not an export", "--overwrite")
	for _, ending := range []string{".npz", ".safetensors", ".parquet"} {
		kit.Write(t, ".", "notes"+ending, "precious")
		refuse(t, failed, "export run -o notes"+ending, "is not an export", "--overwrite")
		succeed(t, "export run --overwrite -o notes"+ending)

		kit.Write(t, ".", "out"+ending, "")
		for _, flags := range []string{" --features", "", ""} {
			succeed(t, "export run -o out"+ending+flags)
		}
		sameFile(t, "notes"+ending, "out"+ending)
	}
}

func TestFilterSparesTheRunAndItsInputs(t *testing.T) {
	workspace(t, 40)
	predict(t)
	succeed(t, "analyze data/data.csv --predictions p.csv -o run")
	succeed(t, analyze+"-o other")
	kit.OK(t, os.Symlink("data", "alias"))
	const filter = "filter run --keep UI,MB --overwrite "
	for path, role := range map[string]string{
		"p.csv": "the run's own input", "alias/data.csv": "the run's own input", "run/samples.csv": "part of the run",
		"other/skipped.csv": "part of the run", "data/" + readCSV(t, "data/data.csv")[1][1]: "one of the run's images",
		kit.Must(filepath.Glob("other/features/*/text.basis"))(t)[0]: "part of a feature store", "model": "a folder",
	} {
		refuse(t, failed, filter+"-o "+path, path+" is "+role)
		refuse(t, failed, filter+"-o kept.csv --control "+path, path+" is "+role)
	}
}

func TestFilterWritesBothFilesOrNeither(t *testing.T) {
	workspace(t, 40)
	predict(t)
	succeed(t, "analyze data/data.csv --predictions p.csv -o run")
	kit.OK(t, os.Symlink("data", "alias"))
	const filter = "filter run --keep UI,MB -o data/kept.csv --control "
	for _, twin := range []string{"alias/kept.csv", kit.Must(filepath.Abs("data/kept.csv"))(t), "data/kept.csv/inside.csv"} {
		refuse(t, wrongUsage, filter+twin, "another with --control")
	}
	for range 8 { // whichever is written first
		refuse(t, failed, filter+"p.csv/control.csv", "cannot write p.csv/control.csv")
	}
}

func TestOtherCommandsSpareFilesToo(t *testing.T) {
	workspace(t, 40)
	succeed(t, analyze+"-o run")
	kit.Write(t, ".", "mine/demo-data/scenes.csv", "precious")
	kit.Write(t, ".", "mine/cpu.pprof", "precious")
	refuse(t, failed, "demo --model model -o mine", "scenes.csv exists")
	refuse(t, failed, "profile data/data.csv --model model --traces mine", "cpu.pprof is not a profile")
	refuse(t, failed, "annotate run -o run/state", "part of the run")
	refuse(t, failed, "plant data/scenes.csv -o run/state", "part of the run")
	refuse(t, failed, "relabel run -o run/state/inner", "part of the run")
	refuse(t, failed, "relabel run -o run --overwrite --calibrate run/samples.csv", "would be replaced")
	refuse(t, failed, analyze+"-o run --features run/state", "would be replaced")
	succeed(t, "relabel run -o tuned --calibrate run/samples.csv")
	refuse(t, failed, "relabel tuned -o run --overwrite", "samples.csv would be replaced")

	kit.Write(t, ".", "next/.pending/notes.txt", "precious")
	succeed(t, "relabel run -o next")
	if !matches("next/pending-*/notes.txt") {
		t.Errorf("a file in a folder of the writers' name is gone: %q", kit.Files(t, "next"))
	}
}

// hook is a log that does something at the first line that holds a text.
type hook struct {
	text string
	do   func()
}

func (h *hook) Write(line []byte) (int, error) {
	if do := h.do; do != nil && strings.Contains(string(line), h.text) {
		h.do = nil
		do()
	}
	return len(line), nil
}

// withoutPictures is a workspace for tests that save many runs, whose reports would spend most of their time on thumbnails.
func withoutPictures(t *testing.T) {
	workspace(t, 40)
	predict(t)
	editData(t, func(_ int, row []string) { row[1] = "" })
}

func TestOfTwoJobsForOneFolderOneIsRefused(t *testing.T) {
	withoutPictures(t)
	for _, overwrite := range []bool{false, true} {
		out := fmt.Sprint("run-", overwrite)
		// The second job begins and ends while the first is reading its data.
		second := &hook{text: "data.csv", do: func() {
			kit.OK(t, script(t, "modbias analyze data/data.csv --predictions p.csv --rule paper -o "+out).Run())
		}}
		_, err := audit.Analyze(t.Context(), audit.Options{Data: []string{"data/data.csv"}, Predictions: "p.csv", Out: out, Overwrite: overwrite, Log: second})
		kit.WantError(t, err, "another job", "differs in its rule")
		if r := kit.Must(run.Open(out))(t); r.Info.Settings.Name != "paper" {
			t.Error("the run that was finished first is gone")
		}
	}

	for round := range 10 {
		var (
			jobs sync.WaitGroup
			won  [4]bool
		)
		for k := range won {
			jobs.Go(func() {
				_, _, status := call(t.Context(), fmt.Sprintf("analyze data/data.csv --predictions p.csv -o race-%d --seed %d", round, k))
				won[k] = status == done
			})
		}
		jobs.Wait()
		var want [4]bool
		want[kit.Must(run.Open(fmt.Sprint("race-", round)))(t).Info.Settings.Seed] = true
		if won != want {
			t.Errorf("the jobs that succeeded are %v, and the one whose run is there %v", won, want)
		}
	}
}

func TestReadersAlwaysFindAWholeRun(t *testing.T) {
	leaningRun(t)
	ctx, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop()
	for range 3 {
		readers.Go(func() {
			for ctx.Err() == nil {
				r, err := run.Open("run")
				if err != nil {
					t.Error(err)
					return
				}
				if strict := r.Info.Settings.Epsilon > 0.85; strict != (r.Summary.Shares["bias"]["UI"].Count == 0) {
					t.Error("a reader got one run's settings with another's summary")
					return
				}
			}
		})
	}
	for i := range 20 {
		succeed(t, "relabel run -o run --overwrite --epsilon "+[]string{"0.9", "0.1"}[i%2])
	}
}

// A crash may fall between any two of the renames that put a new run in place of an old one.
func TestACutCommitIsReadAsItIsAndFinishedByTheNextWriter(t *testing.T) {
	workspace(t, 40)
	succeed(t, analyze+"-o old")
	succeed(t, "relabel old -o new --rule paper")
	order := []string{"state", "samples.csv", "skipped.csv", "summary.json", "report.html", "run.json"}
	for moved := range len(order) + 1 {
		dir := t.TempDir()
		if moved == 0 {
			kit.OK(t, os.CopyFS(dir, os.DirFS("old")))
		}
		kit.OK(t, os.CopyFS(filepath.Join(dir, ".pending"), os.DirFS("new")))
		for _, name := range order[:moved] {
			kit.OK(t, os.Rename(filepath.Join(dir, ".pending", name), filepath.Join(dir, name)))
		}
		before := snapshot(t, dir)
		if e := result[audit.Evaluation](t, "evaluate "+dir+" --gold data/gold.csv"); e.Rule != "paper" {
			t.Errorf("after %d renames the run has the rule %s", moved, e.Rule)
		}
		if !maps.Equal(before, snapshot(t, dir)) {
			t.Errorf("after %d renames a reader changed the folder", moved)
		}
		succeed(t, "relabel "+dir+" -o "+dir)
		sameFile(t, "new/samples.csv", filepath.Join(dir, "samples.csv"))
	}
}

func TestReadersLeaveADamagedStoreAlone(t *testing.T) {
	workspace(t, 40)
	succeed(t, analyze+"-o run")
	kit.Write(t, ".", kit.Must(filepath.Glob("run/features/*/image.basis"))(t)[0], "damaged")
	refuse(t, failed, "export run -o all.npz --features", "run analyze again")
	refuse(t, failed, analyze+"-o run --no-encode", "lacks")
	succeed(t, analyze+"-o run")
}
