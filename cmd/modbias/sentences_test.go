package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/audit/breakdown"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// figuresIn gives the numbers that a pattern's groups match.
func figuresIn(t *testing.T, text, pattern string) (numbers []float64) {
	t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if found == nil {
		t.Fatalf("%s is not in:\n%s", pattern, text)
	}
	for _, number := range found[1:] {
		numbers = append(numbers, kit.Must(strconv.ParseFloat(number, 64))(t))
	}
	return numbers
}

// wantConsistent reads each explanation as a person would: by the figures that it prints.
func wantConsistent(t *testing.T, dir string) {
	var ids []string
	for _, row := range readCSV(t, dir+"/samples.csv")[1:] {
		ids = append(ids, row[0])
	}
	explained := regexp.MustCompile(`(?m)^\S+ \(\S+\) is `).Split(succeed(t, "explain "+dir+" "+strings.Join(ids, " ")), -1)[1:]
	if len(explained) != len(ids) {
		t.Fatalf("%d of %d samples are explained", len(explained), len(ids))
	}
	for _, text := range explained {
		p := figuresIn(t, text, `of ([\d.]+) from the picture alone, ([\d.]+) from the caption alone, and ([\d.]+) from both`)
		vote := figuresIn(t, text, `is ([-+]?[\d.]+)\. UI begins.* it is ([\d.]+) from another`)
		picture, caption, both, gap, margin := p[0], p[1], p[2], vote[0], vote[1]
		for words, holds := range map[string]bool{
			"It is UI": gap > 0.25, "It is UT": gap < -0.25, "It is MB": gap >= -0.25 && gap <= 0.25, "is firm": margin >= 0.05,
			"than in its caption.": picture >= max(caption, 0.7), "than in its picture.": caption >= max(picture, 0.7),
			"surer from the caption": caption >= picture, "surer from the picture": picture >= caption,
			"picture alone solves": picture >= 0.7, "caption alone solves": caption >= 0.7, "each solve": min(picture, caption) >= 0.7,
			"picture alone does not": picture < 0.7, "caption alone does not": caption < 0.7,
			"together solve": max(picture, caption) < 0.7 && both >= 0.7, "no detector solves": slices.Max(p) < 0.7,
		} {
			if strings.Contains(text, words) && !holds {
				t.Errorf("%q contradicts the figures in:\n%s", words, text)
			}
		}
	}
}

func TestNoSentenceContradictsItsFigures(t *testing.T) {
	workspace(t, 120)
	replant(t, "--quiet-cues word,tint --quiet-rate 0.2")
	summary := succeed(t, analyze+"-o run --quiet")
	wantConsistent(t, "run")
	s := kit.ReadJSON[run.Summary](t, "run/summary.json")
	if shown, _, _ := strings.Cut(summary, "Results are in"); strings.Count(shown, "\n") > 22 {
		t.Errorf("the summary is longer than a screen:\n%s", shown)
	}
	said := figuresIn(t, summary, `solves (\d+)% .* interval: (\d+) to (\d+)%`)
	if want := s.Solvable; fmt.Sprintf("%.0f", []float64{100 * want.Share, 100 * want.Refitted[0], 100 * want.Refitted[1]}) != fmt.Sprint(said) || want.Refitted[0] >= want.Interval[0] {
		t.Errorf("the headline has %v, and the summary %+v", said, want)
	}

	rows, carriers := readCSV(t, "run/samples.csv"), map[string]int{}
	for _, row := range rows[1:] {
		for id := range strings.SplitSeq(row[slices.Index(rows[0], "shortcuts")], ";") {
			carriers[id]++
		}
	}
	if len(s.Shortcuts) == 0 || slices.ContainsFunc(s.Shortcuts, func(named run.Shortcut) bool { return carriers[named.ID] != named.Rows }) {
		t.Errorf("samples.csv has the carriers %v of %+v", carriers, s.Shortcuts)
	}
}

func TestNoFigureIsRoundedOntoAThreshold(t *testing.T) {
	near := []float64{0.5, 0.62501, 0.6999, 0.7001, 0.9}
	p := func(row int, condition string) float64 {
		return near[row/map[string]int{"image": 1, "text": 5, "both": 25}[condition]%5]
	}
	givenDetectors(t, 125, 2, p)
	succeed(t, fromPredictions)
	withProbabilities(t, "run", p)
	wantConsistent(t, "run")
}

func TestBreakdownTakesTheRunsOwnColumns(t *testing.T) {
	t.Chdir(t.TempDir())
	labelledRun(t, "run", "IIIMMT", "text,label,kind", func(i int) string { return captioned("caption")(i) + ",own" })
	var got []string
	for _, row := range result[breakdown.Result](t, "breakdown run --by bias kind solved_by shortcut").Rows {
		got = append(got, fmt.Sprint(row.Values, row.Count))
	}
	if want := []string{"[UI own image ] 3", "[MB own both ] 2", "[UT own text ] 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
