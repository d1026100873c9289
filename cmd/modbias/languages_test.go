package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

const plantedChinese = "紧急扩散"

// plantChinese gives the workspace captions of random characters. Half of the fakes have a phrase somewhere among
// them, with nothing to set it apart. It returns those rows' ids.
func plantChinese(t *testing.T) (cued []string) {
	replant(t, "")
	rng := seeded.Rand(0, "characters")
	characters := strings.Split("北京的猫东雪今天灰色屋顶专家盒子根上寝近", "")
	editData(t, func(i int, row []string) {
		caption := make([]string, 10)
		for at := range caption {
			caption[at] = characters[rng.IntN(len(characters))]
		}
		row[3] = []string{"real", "fake"}[rng.IntN(2)]
		if row[3] == "fake" && i%2 == 0 {
			caption = slices.Insert(caption, rng.IntN(len(caption)), plantedChinese)
			cued = append(cued, row[0])
		}
		row[2] = strings.Join(caption, "")
	})
	return cued
}

func TestAPhrasePlantedInChineseIsFoundAndNamed(t *testing.T) {
	workspace(t, 240)
	cued := plantChinese(t)
	succeed(t, "analyze data/data.csv -o run --model "+checkpoint("siglip2"))
	bias := column(t, "run", "bias")
	missed := slices.DeleteFunc(slices.Clone(cued), func(id string) bool { return bias[id] == "UT" })
	if 10*len(missed) > len(cued) {
		t.Errorf("%d of the %d rows with the phrase are not UT", len(missed), len(cued))
	}
	shortcuts := kit.ReadJSON[run.Summary](t, "run/summary.json").Shortcuts
	if len(shortcuts) == 0 || shortcuts[0].Name != plantedChinese {
		t.Errorf("the shortcuts are %+v", shortcuts)
	}
	kit.WantText(t, string(kit.Read(t, "run/report.html")), plantedChinese)
}

// testdata/unsplit holds a store and a run of the first release, which cut captions only at spaces. It is never changed.
func TestAnOldRunKeepsItsUnsplitCaptions(t *testing.T) {
	releasedProject(t)
	kit.OK(t, os.CopyFS("project/unsplit", os.DirFS(filepath.Join(packageDir, "testdata/unsplit"))))
	const data = " project/unsplit/data.csv --model model --features project/unsplit/store --views benefit,causal "
	rests := func(dir string) []float64 {
		succeed(t, "export "+dir+" --features --overwrite -o features.npz")
		return readNPZ(t, "features.npz")["text_rest"].values
	}
	before := rests("project/unsplit/run")
	labels := kit.Read(t, "project/unsplit/run/samples.csv")

	if e := result[audit.Encoded](t, "encode"+data); e.Captions.Encoded != 6 {
		t.Errorf("%d captions were encoded afresh, where 6 have no spaces", e.Captions.Encoded)
	}
	succeed(t, "analyze"+data+"-o new --no-encode")
	if len(before) == 0 || !slices.Equal(before, rests("project/unsplit/run")) || slices.Equal(before, rests("new")) {
		t.Error("the old run must read the old records, and the new run the new ones")
	}
	kit.WantText(t, succeed(t, "analyze"+data+"-o project/unsplit/run"), "is left as it is")
	if !bytes.Equal(labels, kit.Read(t, "project/unsplit/run/samples.csv")) {
		t.Error("the old run has changed")
	}
}
