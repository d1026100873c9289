package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/audit/compare"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

var conditions = []string{"image", "text", "both"}

// labelledRun makes a run from predictions, whose rows get the given labels: I for UI, T for UT and M for MB.
// cells gives a row's caption, class (a or b) and any further cells, as CSV.
func labelledRun(t *testing.T, dir, labels, header string, cells func(i int) string) {
	manifest, predictions := "id,"+header+"\n", "id,condition,p_a,p_b\n"
	own := func(row int, condition string) float64 {
		p := map[byte][3]float64{'I': {0.9, 0.4, 0.9}, 'T': {0.4, 0.9, 0.9}, 'M': {0.6, 0.6, 0.9}}[labels[row]]
		return p[slices.Index(conditions, condition)]
	}
	for i := range labels {
		manifest += fmt.Sprintf("r%d,%s\n", i, cells(i))
		for _, condition := range conditions {
			a := own(i, condition)
			if strings.Split(cells(i), ",")[1] == "b" {
				a = 1 - a
			}
			predictions += fmt.Sprintf("r%d,%s,%.2f,%.2f\n", i, condition, a, 1-a)
		}
	}
	kit.Write(t, ".", dir+".csv", manifest)
	kit.Write(t, ".", dir+"-p.csv", predictions)
	succeed(t, fmt.Sprintf("analyze %[1]s.csv --predictions %[1]s-p.csv -o %[1]s", dir))
	withProbabilities(t, dir, own)
}

func captioned(caption string) func(int) string {
	return func(i int) string { return fmt.Sprintf("%s %d,%c", caption, i, 'a'+i%2) }
}

func TestCompareEqualsAHandCalculation(t *testing.T) {
	t.Chdir(t.TempDir())
	labelledRun(t, "first", "IIIIMMMMMMMMMMTTTTTT", "text,label", captioned("caption"))
	labelledRun(t, "second", "IIIMIIIIIMMMMMTTTT", "text,label", captioned("caption"))
	labelledRun(t, "other", "MMMM", "text,label", captioned("another"))
	c := result[compare.Result](t, "compare first second other")

	// 12 of 18 agree, and chance would give (4·8 + 10·6 + 4·4) / 18² = 1/3.
	p := c.Pairs[0]
	if p.Shared != 18 || math.Abs(*p.Agreement-200.0/3) > 1e-9 || *p.Kappa != 0.5 || p.Changes != (metrics.Confusion{{3, 1, 0}, {5, 5, 0}, {0, 0, 4}}) {
		t.Errorf("got %+v, with kappa %v", p, *p.Kappa)
	}
	// 5 gain UI and 1 loses it. With one more of each, that is 0.3 and 0.1 of 20, and 0.2 ± 1.96 √(0.36 / 20).
	if d := p.Differences[analyzers.UI]; math.Abs(d.Difference-4.0/18) > 1e-9 || !floats.EqualApprox(d.Interval[:], []float64{-0.062957, 0.462957}, 1e-6) {
		t.Errorf("the difference in UI is %+v", d)
	}
	if len(c.Pairs) != 3 || c.Pairs[1].Shared != 0 || c.Pairs[1].Kappa != nil {
		t.Errorf("rows that share only their numbers are compared: %+v", c.Pairs)
	}
	kit.WantText(t, strings.Join(c.Warnings, "\n"), "4 ids are in both first and other but name other samples")
	if want := kit.ReadJSON[run.Summary](t, "second/summary.json"); c.Runs[1].Detectors != want.Detectors || c.Runs[1].Shares[analyzers.UI].Count != 8 {
		t.Errorf("the second run is shown as %+v", c.Runs[1])
	}
	kit.WantText(t, succeed(t, "compare first second"), "66.7", "0.500", "22.2 (-6.3 to 46.3)", "(not looked for)")
	kit.WantText(t, succeed(t, "compare first second --format csv --table agreement"), "first,second,18,66.666667,0.500000,0.222222,-0.062957,0.462957,", ",3,1,0,5,5,0,0,0,4\n")
	kit.WantText(t, succeed(t, "compare first other"), "No two of these runs share a sample")
	kit.WantText(t, succeed(t, "compare other other --names a,b"), "undefined", "differ in no setting")

	fail(t, wrongUsage, "compare first", "two runs")
	fail(t, wrongUsage, "compare first first", "--names")
	fail(t, wrongUsage, "compare first second --names a", "2 runs and 1 names")
	fail(t, wrongUsage, "compare first second --table share", "shares")
	fail(t, wrongUsage, "compare first second --format pdf", "latex")
	fail(t, failed, "compare first absent", "absent holds no finished run")
}

func differingSettings(t *testing.T, runs string) (all []string) {
	for _, setting := range result[compare.Result](t, "compare "+runs).Settings {
		all = append(all, setting.Name+": "+strings.Join(setting.Values, " / "))
	}
	return all
}

func TestCompareNamesEverySettingThatDiffersAndNoOther(t *testing.T) {
	t.Chdir(t.TempDir())
	kit.OK(t, os.CopyFS("project", os.DirFS(filepath.Join(packageDir, "testdata/released"))))
	succeed(t, "relabel project/runs/first -o moved")
	if got := differingSettings(t, "project/runs/first moved"); slices.ContainsFunc(got, func(s string) bool { return !strings.HasPrefix(s, "modbias:") }) {
		t.Errorf("a run that was only moved differs in %q", got)
	}
	succeed(t, "relabel moved -o copies/first")
	if runs := result[compare.Result](t, "compare project/runs/first copies/first moved/").Runs; runs[0].Name != "runs/first" || runs[1].Name != "copies/first" || runs[2].Name != "moved" {
		t.Errorf("the runs are called %s, %s and %s", runs[0].Name, runs[1].Name, runs[2].Name)
	}
	succeed(t, "relabel moved -o other --epsilon 0.4 --thresholds flow=0.1 --views benefit,flow --seed 9007199254740993")
	want := []string{"epsilon: 0.25 / 0.4", "thresholds.flow:  / 0.1", "views: benefit, flow, causal / benefit, flow", "vote_seed: 0 / 9007199254740993"}
	if got := differingSettings(t, "moved other"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	kit.WantText(t, strings.Join(differingSettings(t, "moved project/runs/tuned project/runs/three"), "\n"),
		"calibration.ids:  / a list of", "data: data.csv (", "/ three.csv (", "/ predictions predictions.csv (")
}

// hostile is text that means something in each of the formats.
var hostile = []string{"[deleted]", "*star", "a_b 50% R&D #1 $x^2$ {~}", `\end{tabular}`, "=1+1", "a|b <i>", "two\nlines", "a--b"}

func TestUsersTextStaysTextInEveryTable(t *testing.T) {
	t.Chdir(t.TempDir())
	labelledRun(t, "a_b%&c", "IMTIMTIM", "text,label,so_urce", func(i int) string { return captioned("caption")(i) + `,"` + hostile[i] + `"` })
	succeed(t, "relabel a_b%&c -o [x] --epsilon 0.9")
	const comparison, breakdown = "compare a_b%&c [x] --format ", "breakdown a_b%&c --by so_urce class --format "

	kit.WantText(t, succeed(t, comparison+"markdown"), `| a\_b%\&c | \[x\] |`)
	kit.WantText(t, succeed(t, breakdown+"markdown"), `| a\|b \<i\> | b | 1 |`, `| two\\nlines |`)
	kit.WantText(t, succeed(t, breakdown+"text"), `two\nlines`)
	var cells []string
	for _, row := range kit.Must(csv.NewReader(strings.NewReader(succeed(t, breakdown+"csv"))).ReadAll())(t) {
		cells = append(cells, row[0])
	}
	if !slices.Contains(cells, "'=1+1") || !slices.Contains(cells, "two\nlines") {
		t.Errorf("the CSV has %q", cells)
	}

	tables := succeed(t, comparison+"latex") + succeed(t, breakdown+"latex")
	kit.WantText(t, tables, `a\_b\%\&c & `, "\n{}[deleted] & ", "\n{}*star & ", `\textbackslash{}end\{tabular\}`)
	if _, err := exec.LookPath("pdflatex"); err != nil {
		t.Skip("pdflatex is not on the PATH, so the tables are not compiled")
	}
	kit.Write(t, ".", "paper.tex", "\\documentclass{article}\n\\begin{document}\n"+tables+"\\end{document}\n")
	if out, err := exec.CommandContext(t.Context(), "pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
