package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"image"
	"image/color"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// These tests run the commands on a tiny checkpoint with random weights. Package audit runs the real one.

const asCommand = "MODBIAS_TEST_AS_COMMAND"

var packageDir string

// TestMain lets the test binary stand in for modbias, where a test needs a process of its own.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	packageDir, _ = os.Getwd()
	os.Exit(kit.RunInProcesses(m))
}

// script prepares a shell in which modbias is this binary.
func script(t *testing.T, text string) *exec.Cmd {
	c := exec.CommandContext(t.Context(), "bash", "-ec", text)
	bin := t.TempDir()
	kit.OK(t, os.Symlink(kit.Must(os.Executable())(t), filepath.Join(bin, "modbias")))
	c.Env = append(os.Environ(), asCommand+"=1", "PATH="+bin+":"+os.Getenv("PATH"))
	return c
}

// workspace moves to a new folder that holds "model", and n planted scenes as data/data.csv and data/gold.csv.
func workspace(t *testing.T, n int) {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	t.Chdir(filepath.Dir(kit.TinyModel(t, filepath.Join(t.TempDir(), "work", "model"), 1, nil)))
	succeed(t, "plant "+kit.Scenes(t, "data", n)+" -o data")
}

// replant plants the workspace's scenes afresh, in a form that a model with random weights can judge. To that model
// most scenes are near copies of each other, so pictures become noise, captions random words, and a tint strong.
func replant(t *testing.T, flags string) {
	rows, rng := readCSV(t, "data/scenes.csv"), seeded.Rand(0, "captions")
	for _, row := range rows[1:] {
		noise := imaging.New(32, 32, color.Black)
		for at := range noise.Pix {
			if at%4 != 3 {
				noise.Pix[at] = uint8(rng.IntN(256))
			}
		}
		kit.OK(t, imaging.Save(noise, "data/"+row[1]))
		row[2] = "picture of"
		for letter := range 20 {
			if letter%4 == 0 {
				row[2] += " "
			}
			row[2] += string(rune('a' + rng.IntN(26)))
		}
	}
	writeCSV(t, "data/scenes.csv", rows)
	succeed(t, "plant data/scenes.csv -o data --overwrite "+flags)
	green := imaging.New(32, 32, color.NRGBA{G: 255, A: 255})
	for _, row := range readCSV(t, "data/data.csv")[1:] {
		if row[4] == "tint" {
			tinted := kit.Must(imaging.Open("data/" + row[1]))(t)
			kit.OK(t, imaging.Save(imaging.Overlay(tinted, green, image.Point{}, 0.7), "data/"+row[1]))
		}
	}
}

const analyze = "analyze data/data.csv --model model --device cpu "

func call(ctx context.Context, line string) (stdout, stderr string, status int) {
	var out, errs bytes.Buffer
	status = execute(ctx, strings.Fields(line), &out, &errs)
	return out.String(), errs.String(), status
}

// succeed returns the command's stdout and then its stderr.
func succeed(t *testing.T, line string) string {
	t.Helper()
	stdout, stderr, status := call(t.Context(), line)
	if status != done {
		t.Fatalf("modbias %s: status %d\n%s", line, status, stderr)
	}
	return stdout + stderr
}

func result[T any](t *testing.T, line string) (v T) {
	t.Helper()
	stdout, stderr, status := call(t.Context(), line+" --json")
	if err := json.Unmarshal([]byte(stdout), &v); status != done || err != nil {
		t.Fatalf("modbias %s: status %d, %v\n%s", line, status, err, stderr)
	}
	return v
}

// fail checks that a command ends with one line that holds the parts, and prints no result.
func fail(t *testing.T, want int, line string, parts ...string) {
	t.Helper()
	stdout, stderr, status := call(t.Context(), line+" --quiet")
	if status != want || stdout != "" || strings.Count(stderr, "\n") != 1 || !strings.HasPrefix(stderr, "modbias: ") {
		t.Errorf("modbias %s: status %d, want %d and one line\n%s%s", line, status, want, stdout, stderr)
	}
	kit.WantText(t, stderr, parts...)
}

func readCSV(t *testing.T, path string) [][]string {
	t.Helper()
	return kit.Must(csv.NewReader(bytes.NewReader(kit.Read(t, path))).ReadAll())(t)
}

// writeCSV escapes nothing, as a user's program would not.
func writeCSV(t *testing.T, path string, rows [][]string) {
	var out bytes.Buffer
	kit.OK(t, csv.NewWriter(&out).WriteAll(rows))
	kit.Write(t, ".", path, out.Bytes())
}

// editData changes data/data.csv, whose columns are id, image, text, label and cue.
func editData(t *testing.T, edit func(i int, row []string)) {
	rows := readCSV(t, "data/data.csv")
	for i, row := range rows[1:] {
		edit(i, row)
	}
	writeCSV(t, "data/data.csv", rows)
}

func sameFile(t *testing.T, a, b string) {
	t.Helper()
	if !bytes.Equal(kit.Read(t, a), kit.Read(t, b)) {
		t.Errorf("%s and %s differ", a, b)
	}
}

// samePrefixes checks that a later table has an earlier one's cells, whatever columns follow them.
func samePrefixes(t *testing.T, earlier, later string) {
	t.Helper()
	if !slices.EqualFunc(readCSV(t, earlier), readCSV(t, later), func(a, b []string) bool { return slices.Equal(a, b[:len(a)]) }) {
		t.Errorf("%s does not have the labels and scores of %s", later, earlier)
	}
}

// storeSize is the number of bytes in a store's segments.
func storeSize(dir string) (size int64) {
	segments, _ := filepath.Glob(filepath.Join(dir, "*", "*.seg"))
	for _, path := range segments {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	return size
}

// checkpoint is one of the small ones that scripts/reference_checkpoints.py makes.
func checkpoint(name string) string {
	return filepath.Join(packageDir, "../../models/testdata/checkpoints", name)
}

// withProbabilities gives the samples of a run from predictions their calibrated probabilities, for tests that work
// figures out by hand from a few rows. p is of the row's own class.
func withProbabilities(t *testing.T, dir string, p func(row int, condition string) float64) {
	r := kit.Must(run.Open(dir))(t)
	for i := range r.Samples {
		s := &r.Samples[i].Scores
		s.PImage, s.PText, s.PBoth = p(i, "image"), p(i, "text"), p(i, "both")
		analyzers.ScoreBenefit(s)
	}
	kit.OK(t, r.Save(func(io.Writer) error { return nil }, func() error { return nil }))
	succeed(t, "relabel "+dir+" -o "+dir)
}
