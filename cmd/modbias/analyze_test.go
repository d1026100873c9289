package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestAnalyzeWritesARunAndReusesItsFeatures(t *testing.T) {
	workspace(t, 120)
	out := succeed(t, analyze+"-o run --by cue --details")
	kit.WantText(t, out, "120 samples", "majority class", "image only", "text only", "joint", "bias (mean vote)", "red banner",
		"text = text, class = label", "warning: under 50 groups")
	rows := readCSV(t, "run/samples.csv")
	if got := strings.Join(rows[0][:11], ","); got != "id,class,bias,kind,benefit,flow,causal,group,p_image,p_text,p_both" || len(rows) != 121 {
		t.Errorf("samples.csv has %d rows under %s", len(rows), got)
	}
	for i, row := range rows[1:] {
		if row[0] != fmt.Sprintf("scene-%03d", i) || (row[2] == "MB") != (row[3] != "") {
			t.Fatalf("row %d is %q", i, row[:4])
		}
	}

	size := storeSize("run/features")
	stdout, stderr, _ := call(t.Context(), analyze+"-o again --features run/features --batch 3 --quiet")
	sameFile(t, "run/samples.csv", "again/samples.csv")
	if storeSize("run/features") != size || stdout == "" || !strings.HasPrefix(stderr, "warning:") {
		t.Errorf("the second run encoded again, or was not quiet:\n%s", stderr)
	}
	if info := kit.ReadJSON[run.Info](t, "again/run.json"); info.Format != 3 || info.Method != 3 || info.Runtime == "" || info.Model.Hash == "" || info.Seconds["encode"] == 0 {
		t.Errorf("run.json holds %+v", info)
	}
}

func TestWrongInputGetsOneSentence(t *testing.T) {
	workspace(t, 40)
	kit.Write(t, ".", "mine/samples.csv", "precious")
	for _, c := range []struct {
		status     int
		line, want string
	}{
		{failed, "analyze absent.csv -o run", "absent.csv: there is no such file"},
		{failed, analyze + "-o run --text-column headline", `no column "headline" among id, image, text, label, cue`},
		{failed, analyze + "-o run --classes fake", "only one class (fake 20)"},
		{failed, analyze + "-o run --limit 15", "--train"},
		{failed, analyze + "-o run --device cuda:99", "--device cuda:99 cannot be used"},
		{failed, analyze + "-o run --model data", "config.json: no such file"},
		{failed, analyze + "-o mine --overwrite", "samples.csv that is not part of a finished run"},
		{failed, analyze + "-o data/data.csv", "is a file"},
		{failed, "export data -o x.npz", "data holds no finished run"},
		{wrongUsage, analyze, `"output" not set`},
		{wrongUsage, "analyze -o run", "needs a manifest"},
		{wrongUsage, "analyse x", "analyze"},
		{wrongUsage, analyze + "-o run --colour", "unknown flag"},
		{wrongUsage, analyze + "-o run --device tpu", "auto, cpu, cuda"},
		{wrongUsage, analyze + "-o run --views flow,casual", `"casual" is not known`},
		{wrongUsage, analyze + "-o run --epsilon NaN", "threshold"},
		{wrongUsage, analyze + "-o run --weights 0,0,0", "not all 0"},
		{wrongUsage, analyze + "-o run --batch -1", "--batch"},
	} {
		fail(t, c.status, c.line, c.want)
	}
	if _, err := os.Stat("run"); err == nil || string(kit.Read(t, "mine/samples.csv")) != "precious" {
		t.Error("a command that failed wrote something")
	}
}

func TestAFinishedRunIsNotOverwritten(t *testing.T) {
	workspace(t, 40)
	kit.TinyModel(t, "other", 2, nil)
	succeed(t, analyze+"-o run")
	first := kit.Read(t, "run/samples.csv")
	for flags, what := range map[string]string{"--seed 1": "seed", "--rule paper": "rule, vote", "--limit 36": "data", "--model other": "model", "--precision fp16": "precision"} {
		fail(t, failed, analyze+"-o run "+flags, "differs in its "+what, "--overwrite")
	}
	succeed(t, analyze+"-o run")
	if !slices.Equal(kit.Read(t, "run/samples.csv"), first) {
		t.Error("the same command gave other results")
	}

	// Another model's features, in the same store, change nothing.
	kit.WantText(t, succeed(t, analyze+"-o run --model other --overwrite"), "kept apart and not used")
	succeed(t, analyze+"-o fresh --model other")
	sameFile(t, "run/samples.csv", "fresh/samples.csv")

	kit.Write(t, "run", "run.json", `{"format": 4, "settings": "of another shape"}`)
	fail(t, failed, analyze+"-o run --overwrite", "format 4", "upgrade modbias")
	fail(t, failed, "evaluate run --gold data/gold.csv", "upgrade modbias")
}

func TestBadRowsAreSkippedAndCounted(t *testing.T) {
	workspace(t, 80)
	whole := kit.Read(t, "data/scenes/000.png")
	kit.Write(t, "data", "cut.png", whole[:len(whole)/2]) // its header is sound, so only encoding finds it
	editData(t, func(i int, row []string) {
		switch i {
		case 0:
			row[1] = "cut.png"
		case 1:
			row[0], row[1] = "=cmd()", "absent.png"
		case 2:
			row[2] = strings.Repeat("very ", 20_000)
		case 4, 5:
			row[3] = "satire"
		}
	})
	kit.WantText(t, succeed(t, analyze+"-o run"), "76 samples", "4 of 80 rows are skipped", "1 of 76 texts are longer than the model reads")
	var got []string
	for _, row := range readCSV(t, "run/skipped.csv") {
		got = append(got, row[0]+" "+row[1]+" "+row[3])
	}
	want := []string{"id line reason", "scene-000 2 image damaged", "'=cmd() 3 image missing", "scene-004 6 class too small", "scene-005 7 class too small"}
	if !slices.Equal(got, want) {
		t.Errorf("skipped.csv holds %q", got)
	}
	if in := result[audit.Inspection](t, "inspect data/data.csv"); in.Rows != 80 || in.Usable != 78 || in.Classes["satire"] != 2 || in.Skipped["image damaged"] != 1 {
		t.Errorf("inspect gives %+v", in)
	}
	fail(t, failed, analyze+"-o strict --strict", "data/data.csv line 2: image damaged")
}

func TestAWidespreadRepeatIsItselfTheShortcut(t *testing.T) {
	workspace(t, 120)
	repeats := 0
	editData(t, func(_ int, row []string) {
		if row[3] == "fake" && repeats < 20 {
			row[2] = []string{"Deleted post!", "deleted  post"}[repeats%2]
			repeats++
		}
	})
	s := result[run.Summary](t, analyze+"-o run")
	if s.Kinds[analyzers.Repeat] != 20 || s.Fitted != 100 || s.Detectors.N != 100 || !s.Repeats[0].Shortcut {
		t.Errorf("the summary is %+v", s)
	}
	succeed(t, "relabel run -o strict --epsilon 0.99")
	if s := kit.ReadJSON[run.Summary](t, "strict/summary.json"); s.Shares["bias"][analyzers.UT].Count != 20 || s.Shares["flow"][analyzers.UT].Count != 20 {
		t.Errorf("the repeats lost their label: %+v", s.Shares)
	}
}

func TestSampleViewsAndTrain(t *testing.T) {
	workspace(t, 160)
	succeed(t, analyze+"-o all")
	const shared = " --features all/features "
	all := readCSV(t, "all/samples.csv")

	succeed(t, analyze+shared+"-o some --sample 30")
	some := readCSV(t, "some/samples.csv")
	if len(some) != 31 {
		t.Fatalf("%d rows were sampled", len(some)-1)
	}
	for _, row := range some {
		if !slices.ContainsFunc(all, func(other []string) bool { return slices.Equal(row, other) }) {
			t.Fatalf("%q, one of %d sampled rows, is not as the whole run has it", row[:4], len(some)-1)
		}
	}

	if out := succeed(t, analyze+shared+"-o one --views causal --details"); !strings.Contains(out, "\ncausal ") || strings.Contains(out, "\nflow ") {
		t.Errorf("other views than causal have rows:\n%s", out)
	}
	for i, row := range readCSV(t, "one/samples.csv")[1:] {
		if row[4] != "" || row[5] != "" || row[6] != all[i+1][6] || row[2] != row[6] {
			t.Fatalf("with one view, row %d is %q", i, row[:7])
		}
	}
	fail(t, wrongUsage, "relabel one -o two --views flow", "no scores for the flow view")

	data := readCSV(t, "data/data.csv")
	writeCSV(t, "data/train.csv", data[:151])
	writeCSV(t, "data/test.csv", slices.Concat(data[:1], data[148:]))
	s := result[run.Summary](t, "analyze data/test.csv --train data/train.csv --model model -o trained"+shared)
	if want := (&run.Overlap{Rows: 13, Images: 3, Captions: 3, NearCopies: *s.NearCopies}); s.Samples != 13 || s.Fitted != 150 || !reflect.DeepEqual(s.Overlap, want) {
		t.Errorf("%d samples, %d fitted, overlap %+v", s.Samples, s.Fitted, s.Overlap)
	}
}

func TestMetadataNamesTheShortcut(t *testing.T) {
	workspace(t, 240)
	s := result[run.Summary](t, analyze+"-o run")
	if s.Metadata.Fields["id length"] > 55 {
		t.Errorf("id length scores %v", s.Metadata.Fields["id length"])
	}
	editData(t, func(_ int, row []string) { row[0] += strings.Repeat("x", strings.Count(row[3], "fake")) })
	kit.WantText(t, succeed(t, analyze+"-o leaky --features run/features"), "most of all by id length", `gives the class "fake" away`)
}

func TestDemoPrintsWhatEvaluateWould(t *testing.T) {
	workspace(t, 20)
	got := result[audit.Evaluation](t, "demo --model model")
	// The demo calls evaluate, so the expected table is counted here, from the files.
	var want [3][3]int
	samples := readCSV(t, "modbias-demo/samples.csv")
	for i, gold := range readCSV(t, "modbias-demo/demo-data/gold.csv")[1:] {
		want[analyzers.Label(gold[1]).Index()][analyzers.Label(samples[i+1][2]).Index()]++
	}
	accuracy := 100 * float64(want[0][0]+want[1][1]+want[2][2]) / 240
	if m := got.Methods["bias"]; got.N != 240 || m.Confusion != want || math.Abs(m.Accuracy-accuracy) > 1e-9 {
		t.Errorf("demo gives %+v, and the files %v", m, want)
	}
	table := succeed(t, "evaluate modbias-demo --gold modbias-demo/demo-data/gold.csv")
	kit.WantText(t, succeed(t, "demo --model model"), "Against what was planted: "+table, fmt.Sprintf(" %.1f (", accuracy))
}

func TestAnUnusableRuntimeIsExplained(t *testing.T) {
	workspace(t, 40)
	library := kit.Write(t, t.TempDir(), "cut.so", "not a library")
	out, err := script(t, "MODBIAS_ORT_LIBRARY="+library+" modbias "+analyze+"-o run -q").CombinedOutput()
	if err == nil || strings.Count(string(out), "\n") != 1 {
		t.Errorf("got %v and %s", err, out)
	}
	kit.WantText(t, string(out), "cannot load ONNX Runtime", filepath.Base(library))
}
