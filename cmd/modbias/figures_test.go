package main

import (
	"bytes"
	"compress/zlib"
	"encoding/xml"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/modality-bias-eval/modbias/audit/figures"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// leaningRun has 40 rows: 10 that lean to the image with a gap of 0.8, 4 to the text with one of 0.32, and 26 to neither.
func leaningRun(t *testing.T) {
	p := func(row int, condition string) float64 {
		switch {
		case row < 10 && condition != "text":
			return 0.9
		case row >= 36 && condition != "image":
			return 0.66
		}
		return 0.5
	}
	givenDetectors(t, 40, 2, p)
	succeed(t, fromPredictions)
	withProbabilities(t, "run", p)
}

// svgText gives the pieces of text in an SVG file, which must be well-formed.
func svgText(t *testing.T, path string) []string {
	var drawing struct {
		Text []string `xml:"g>text"`
	}
	kit.OK(t, xml.Unmarshal(kit.Read(t, path), &drawing))
	return drawing.Text
}

// pdfSays tells whether a PDF's page sets some text, in the two-byte codes of an embedded Unicode font.
func pdfSays(t *testing.T, path, text string) bool {
	file := kit.Read(t, path)
	_, stream, _ := bytes.Cut(file, []byte("stream\n"))
	page := kit.Must(io.ReadAll(kit.Must(zlib.NewReader(bytes.NewReader(stream)))(t)))(t)
	codes := kit.Must(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(text))(t)
	return bytes.Contains(file, []byte("/FontFile2")) && bytes.Contains(page, []byte(codes))
}

func wantRows(t *testing.T, path string, starts ...string) {
	t.Helper()
	for _, start := range starts {
		if !slices.ContainsFunc(readCSV(t, path), func(row []string) bool { return strings.HasPrefix(strings.Join(row, " "), start) }) {
			t.Errorf("no row of %s starts with %q:\n%s", path, start, kit.Read(t, path))
		}
	}
}

func TestFiguresShowARunsNumbers(t *testing.T) {
	leaningRun(t)
	if written := result[figures.Result](t, "figures run -o out"); len(written.Files) != 9 || len(written.Warnings) != 0 {
		t.Errorf("figures gives %+v", written)
	}
	wantRows(t, "out/shares.csv", "run benefit UI 10 25.0000", "run mean vote MB 26 65.0000", "run mean vote UT 4 10.0000")
	wantRows(t, "out/evidence.csv", "run r0 c0 UI 0.800000 0.000000", "run r39 c1 UT 0.000000 0.320000")
	wantRows(t, "out/epsilon.csv", "run 0.3 UT 4 10.0000", "run 0.35 UT 0 0.0000", "run 0.35 MB 30 75.0000")
	if !pdfSays(t, "out/epsilon.pdf", "threshold ε") || !pdfSays(t, "out/shares.pdf", "65.0") {
		t.Error("the PDFs lack their text")
	}
	kit.WantText(t, string(kit.Read(t, "out/shares.svg")), `width="234pt"`, "@font-face")

	// The last rectangle of each colour is its part of the vote's bar.
	length := func(colour string) float64 {
		paths := regexp.MustCompile(`d="[^"]+" style="fill:`+colour).FindAllString(string(kit.Read(t, "out/shares.svg")), -1)
		var across []float64
		for _, corner := range regexp.MustCompile(`[ML]([\d.]+),`).FindAllStringSubmatch(paths[len(paths)-1], -1) {
			across = append(across, kit.Must(strconv.ParseFloat(corner[1], 64))(t))
		}
		return slices.Max(across) - slices.Min(across)
	}
	if ratio := length("#E69F00") / length("#0072B2"); math.Abs(ratio-2.5) > 0.01 {
		t.Errorf("UI's bar is %v times as long as UT's, want 2.5", ratio)
	}
}

func TestFiguresOfSeveralRunsKeepTheirNames(t *testing.T) {
	leaningRun(t)
	const name = "=Жε_<b>&é"
	succeed(t, "relabel run -o "+name+" --epsilon 0.4")
	succeed(t, "figures run "+name+" -o out")
	for _, figure := range []string{"shares", "evidence", "epsilon", "comparison"} {
		if !slices.Contains(svgText(t, "out/"+figure+".svg"), name) || !pdfSays(t, "out/"+figure+".pdf", name) {
			t.Errorf("%s lacks the run's name", figure)
		}
	}
	// The image detector is right on 10 rows, and tosses a coin on 30.
	wantRows(t, "out/comparison.csv", "run UT 4 10.0000", "'"+name+" UT 0 0.0000", "run image accuracy 40 62.5000", "run majority accuracy 40 50.0000")

	kit.OK(t, os.Rename(name, "微博"))
	fail(t, wrongUsage, "figures run 微博 -o other", "微", "--names")
	fail(t, wrongUsage, "figures run 微博 -o other --names one", "2 runs and 1 names")
	fail(t, wrongUsage, "figures run run -o other", "two runs are called")
	fail(t, wrongUsage, "figures run -o other --width 83", "inches")
	succeed(t, "figures 微博 -o alone")
	succeed(t, "figures run 微博 -o other --names Ours,Weibo")
	wantRows(t, "other/comparison.csv", "Weibo UT 0 ")
}

func TestFiguresReplaceNothingUnasked(t *testing.T) {
	leaningRun(t)
	succeed(t, "relabel run -o strict --epsilon 0.4")
	succeed(t, "figures run strict -o out")
	succeed(t, "figures run strict -o out") // the same figures are the same files
	refuse(t, failed, "figures run -o out", "out/shares.svg", "--overwrite")
	kit.WantText(t, succeed(t, "figures run -o out --overwrite"), "comparison.pdf was there before")

	kit.OK(t, os.Rename("p.csv", "epsilon.csv"))
	succeed(t, "analyze data.csv --predictions epsilon.csv -o third")
	refuse(t, failed, "figures third -o . --overwrite", "the run's own input")
}

func TestFiguresOfReleasedRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	kit.OK(t, os.CopyFS("runs", os.DirFS(filepath.Join(packageDir, "testdata/released/runs"))))
	kit.WantText(t, succeed(t, "figures runs/first runs/tuned runs/three -o out"), "three: this run's predictions were not calibrated")
	wantRows(t, "out/epsilon.csv", "first 0.05 UI", "tuned 0.6 UT", "three 0.25 MB")
}
