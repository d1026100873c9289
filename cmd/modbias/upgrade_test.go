package main

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// releasedProject adds "project" to the workspace: data, a store and runs as the first release wrote them, under
// another path. testdata/released is never changed.
func releasedProject(t *testing.T) {
	workspace(t, 120)
	kit.OK(t, os.CopyFS("project", os.DirFS(filepath.Join(packageDir, "testdata/released"))))
}

const releasedData = " project/data/data.csv --model model --features project/store "

func TestEveryCommandOpensAReleasedProject(t *testing.T) {
	releasedProject(t)
	if _, pictures := useRun(t, "project", ""); pictures == 0 {
		t.Error("the report has no pictures")
	}
	samePrefixes(t, "project/runs/first/samples.csv", "project/runs/second/samples.csv")
	kit.WantText(t, succeed(t, "evaluate project/runs/tuned --gold project/data/gold.csv"), "cross-validated accuracy")
	kit.WantText(t, succeed(t, "relabel project/runs/three -o again"), "predictions were not calibrated")
	samePrefixes(t, "project/runs/three/samples.csv", "again/samples.csv")
	fail(t, wrongUsage, "filter project/runs/first --drop-shortcut look-1 -o x.csv", "method 1")
	if info := kit.ReadJSON[run.Info](t, "again/run.json"); info.Method != 0 {
		t.Errorf("relabelling has given old scores the method %d", info.Method)
	}
}

func TestTheSameCommandLeavesAReleasedRunAsItIs(t *testing.T) {
	releasedProject(t)
	const same = "analyze" + releasedData + "-o project/runs/first "
	before := snapshot(t, "project")
	for _, line := range []string{same, same + "--check", same + "--no-encode", "analyze project/data/three.csv --predictions project/data/predictions.csv -o project/runs/three"} {
		kit.WantText(t, succeed(t, line), "is left as it is; a newer method exists")
	}
	succeed(t, "relabel project/runs/first -o project/runs/first")
	if !maps.Equal(before, snapshot(t, "project")) {
		t.Error("the project has changed")
	}
	succeed(t, "relabel project/runs/first -o old")
	kit.WantText(t, succeed(t, "filter old --keep UI,MB,UT -o all.csv"), "by an earlier method")
	refuse(t, failed, same+"--seed 1", "differs in its seed")

	succeed(t, same+"--overwrite")
	if info := kit.ReadJSON[run.Info](t, "project/runs/first/run.json"); info.Method != run.Method {
		t.Errorf("with --overwrite the run has the method %d", info.Method)
	}
	refuse(t, failed, "relabel old -o project/runs/first", "differs in its method")
}

func TestAReleasedStoreGainsTextureAndKeepsAllThatItHas(t *testing.T) {
	releasedProject(t)
	before := snapshot(t, "project/store")
	for range 2 {
		kit.WantText(t, succeed(t, "analyze"+releasedData+"-o without --no-encode"), "warning: the feature store has no texture for 36 images")
	}
	succeed(t, "export without --features -o without.npz")
	if _, has := readNPZ(t, "without.npz")["image_texture"]; has || !maps.Equal(before, snapshot(t, "project/store")) {
		t.Error("--no-encode has made texture")
	}

	if e := result[audit.Encoded](t, "encode"+releasedData); e.Textured != 36 || e.Images.Encoded+e.Captions.Encoded > 0 {
		t.Errorf("encode did %+v", e)
	}
	after := snapshot(t, "project/store")
	for name, content := range before {
		if after[name] != content {
			t.Errorf("%s has changed", name)
		}
	}
	fail(t, failed, "analyze"+releasedData+"-o without", "differs in its use of texture")

	// The short pass gives what a new store has.
	succeed(t, "analyze"+releasedData+"-o with --no-encode")
	succeed(t, "analyze project/data/data.csv --model model --precision fp32 -o fresh")
	succeed(t, "export with --features -o with.npz")
	succeed(t, "export fresh --features -o fresh.npz")
	got, want := readNPZ(t, "with.npz")["image_texture"].values, readNPZ(t, "fresh.npz")["image_texture"].values
	if len(got) != 36*32 || !floats.EqualApprox(got, want, 1e-5) {
		t.Error("the added texture differs from the whole pass's")
	}
}

func TestAReleasedStoresBasisIsWarnedOfAndMakesAnotherRun(t *testing.T) {
	releasedProject(t)
	const analyze, encode = analyze + "--precision fp32 ", encode + "--precision fp32 " // as that store is
	const borrowed = "warning: the feature store's token basis was fitted on other rows"
	kit.WantText(t, succeed(t, encode+"--features project/store"), "stop now", borrowed, "encode afresh")
	if strings.Contains(succeed(t, analyze+"-o run")+succeed(t, "analyze"+releasedData+"-o own"), borrowed) {
		t.Error("the warning is given of a new store, or of a basis from the data's own rows")
	}

	refuse(t, failed, analyze+"-o run --features project/store", "token basis", "--overwrite")
	refuse(t, failed, analyze+"-o run --features project/store --check", "token basis", "--overwrite")
	succeed(t, analyze+"-o run --features fresh") // new stores all have one basis
	kit.WantText(t, succeed(t, analyze+"-o run --features project/store --overwrite"), borrowed)
	refuse(t, failed, analyze+"-o run --features empty", "token basis")
}
