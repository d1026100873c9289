package main

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/audit/export"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

type array struct {
	shape  []int
	values []float64 // of a string array, its code points
}

func readNPZ(t *testing.T, path string) map[string]array {
	archive := kit.Must(zip.OpenReader(path))(t)
	defer archive.Close()
	arrays := map[string]array{}
	for _, file := range archive.File {
		content := bytes.NewBuffer(kit.Must(io.ReadAll(kit.Must(file.Open())(t)))(t))
		descr := kit.Must(npy.NewReader(content))(t).Header.Descr
		a, le := array{shape: descr.Shape}, binary.LittleEndian
		for content.Len() > 0 {
			var v float64
			switch strings.Trim(descr.Type, "'") {
			case "<f8":
				v = math.Float64frombits(le.Uint64(content.Next(8)))
			case "<f4":
				v = float64(math.Float32frombits(le.Uint32(content.Next(4))))
			case "<i8":
				v = float64(le.Uint64(content.Next(8)))
			case "|b1":
				v = float64(content.Next(1)[0])
			default:
				v = float64(le.Uint32(content.Next(4)))
			}
			a.values = append(a.values, v)
		}
		arrays[strings.TrimSuffix(file.Name, ".npy")] = a
	}
	return arrays
}

func TestExportHoldsTheRunsScoresAndFeatures(t *testing.T) {
	workspace(t, 120)
	succeed(t, analyze+"-o run")
	listed := result[struct{ Arrays []export.Array }](t, "export run -o all.npz --features").Arrays
	r, arrays := kit.Must(run.Open("run"))(t), readNPZ(t, "all.npz")
	manual := string(kit.Read(t, packageDir, "../../docs/files.md"))
	for _, a := range listed {
		if !slices.Equal(arrays[a.Name].shape, a.Shape) || !strings.Contains(manual, "`"+a.Name+"`") {
			t.Errorf("%s has the shape %v, not %v, or is not in the docs", a.Name, arrays[a.Name].shape, a.Shape)
		}
	}
	for _, name := range r.Info.Scores {
		if !slices.Equal(arrays[name].values, kit.Must(r.Score(name))(t).Float64s()) {
			t.Errorf("%s differs from the run's", name)
		}
	}
	for i, s := range r.Samples {
		row := func(name string) []float64 {
			size := len(arrays[name].values) / len(r.Samples)
			return arrays[name].values[i*size:][:size]
		}
		mask, span := row("text_mask"), row("text_span")
		switch {
		case r.Info.Classes[int(row("class")[0])] != s.Class || rune(row("bias")[1]) != rune(s.Bias[1]):
			t.Fatalf("row %d has another class or label", i)
		case math.Abs(floats.Sum(row("image_attention"))-1) > 1e-5 || floats.Sum(row("image_core_mask")) != 6:
			t.Fatalf("row %d: the image's attention is %v", i, row("image_attention"))
		case mask[0] != 1 || mask[63] != 1 || s.Text[int(span[0]):int(span[1])] != strings.Fields(s.Text)[0]:
			t.Fatalf("row %d: the mask is %v and the spans are %v", i, mask, span)
		case floats.Norm(row("text_flow"), 1) > s.Scores.SumText+1e-5 || floats.Norm(row("text_flow"), 1) == 0:
			t.Fatalf("row %d: the tokens' flow does not fit s_tt", i)
		}
	}

	kit.OK(t, os.Rename("run/features", "moved"))
	succeed(t, "export run -o scores.npz")
	fail(t, failed, "export run -o again.npz --features", "--store")
	succeed(t, "export run -o again.npz --features --store moved")
	sameFile(t, "all.npz", "again.npz")
	fail(t, wrongUsage, "export run -o all.h5", ".npz, .safetensors or .parquet")
}

// MODBIAS_PYTHON names a Python that has NumPy, safetensors and pyarrow. .ci/run sets it.
func TestPythonLoadsEveryFormatWithEqualValues(t *testing.T) {
	python := os.Getenv("MODBIAS_PYTHON")
	if python == "" {
		t.Skip("MODBIAS_PYTHON is not set")
	}
	workspace(t, 40)
	editData(t, func(i int, row []string) { row[0] = []string{"=", "猫😀", "00"}[i%3] + row[0][6:] })
	succeed(t, analyze+"-o run")
	for _, format := range []string{"npz", "safetensors", "parquet"} {
		succeed(t, "export run --features -o all."+format)
	}
	out, err := exec.CommandContext(t.Context(), python, filepath.Join(packageDir, "../../scripts/compare_exports.py"), "all").CombinedOutput()
	if err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	kit.WantText(t, string(out), "66 arrays of 40 samples are equal", "'=000', '猫😀001', '00002'")
}
