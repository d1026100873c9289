package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/audit/rank"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// answerAtRandom writes NAME.csv for the rows of shortcutRun. right gives the chance of a right answer, by whether the caption tells the class.
func answerAtRandom(t *testing.T, name string, right func(tells bool) float64) (isRight map[string]bool) {
	rng, rows, isRight := seeded.Rand(0, name), [][]string{{"id", "answer"}}, map[string]bool{}
	for _, row := range readCSV(t, "run.csv")[1:] {
		answer := row[2]
		if isRight[row[0]] = rng.Float64() < right(strings.Contains(row[1], "tell")); !isRight[row[0]] {
			answer = map[string]string{"c0": "c1", "c1": "c0"}[answer]
		}
		rows = append(rows, []string{row[0], answer})
	}
	writeCSV(t, name+".csv", rows)
	return isRight
}

func TestRankScoresTheSplitsThatFilterWrites(t *testing.T) {
	t.Chdir(t.TempDir())
	shortcutRun(t, "run", 2, false)
	succeed(t, "filter run --match -o matched.csv --control control.csv")
	succeed(t, "filter run --weights -o weighted.csv")
	// The lazy models are better on all rows, and the worse the lazier on those without the shortcut.
	var lazy, even string
	isRight := map[string]map[string]bool{}
	for k := range 5 {
		step := 0.1 * float64(k)
		isRight[fmt.Sprint("lazy", k)] = answerAtRandom(t, fmt.Sprint("lazy", k), func(tells bool) float64 { return map[bool]float64{true: 0.2 + 2*step, false: 0.95 - step}[tells] })
		answerAtRandom(t, fmt.Sprint("even", k), func(bool) float64 { return 0.5 + step })
		lazy, even = lazy+fmt.Sprintf(" lazy%d.csv", k), even+fmt.Sprintf(" even%d.csv", k)
	}

	r := result[rank.Result](t, "rank run"+lazy)
	for subset, file := range map[string]string{"all": "run.csv", "matched": "matched.csv", "control": "control.csv", "weighted": "weighted.csv"} {
		rows := readCSV(t, file)[1:]
		for _, m := range r.Models {
			right, total := map[string]float64{}, map[string]float64{}
			for _, row := range rows {
				weight := 1.0
				if subset == "weighted" {
					weight = kit.Must(strconv.ParseFloat(row[4], 64))(t)
				}
				total[row[2]] += weight
				if isRight[m.Name][row[0]] {
					right[row[2]] += weight
				}
			}
			want, ends := 50*(right["c0"]/total["c0"]+right["c1"]/total["c1"]), m.Interval[subset]
			if math.Abs(m.Accuracy[subset]-want) > 1e-6 || r.Rows[subset] != len(rows) || ends[0] >= want || ends[1] <= want {
				t.Errorf("%s on %s: %v %v, want %v on %d rows", m.Name, subset, m.Accuracy[subset], ends, want, len(rows))
			}
		}
	}
	if m := r.Models[0]; !r.Change.Changed || *r.Tau["matched"] != -1 || m.Rank["all"] != 5 || m.Rank["matched"] != 1 || m.Behind["all"].Interval[0] <= 0 || m.Reliance != nil {
		t.Errorf("got %+v and %+v", r.Change, m)
	}
	kit.WantText(t, succeed(t, "rank run"+lazy), "the ranking changes by more than on the control")
	kit.WantText(t, succeed(t, "rank run"+even), "The ranking changes no more")
}

func TestRankTellsLeaningModelsApart(t *testing.T) {
	// The joint answer is right on three rows of four, as is the one modality that a model heeds. The other is right on half.
	leaning := func(heeds string) func(int, string) float64 {
		return func(row int, condition string) float64 {
			if condition != "both" && condition != heeds {
				return []float64{0.9, 0.1}[row%2]
			}
			return []float64{0.1, 0.9, 0.9, 0.9}[row/2%4]
		}
	}
	givenDetectors(t, 400, 2, leaning("text"))
	reads := kit.Read(t, "p.csv")
	givenDetectors(t, 400, 2, leaning("image"))
	kit.Write(t, ".", "reads.csv", reads)
	succeed(t, fromPredictions)
	r := result[rank.Result](t, "rank run looks=p.csv reads=reads.csv")
	if looks, reads := r.Models[0], r.Models[1]; *looks.Reliance != (rank.Reliance{Image: 50}) || *reads.Reliance != (rank.Reliance{Text: 50}) || reads.Rank["all"] != 1 || r.Tau["all"] != nil {
		t.Errorf("got %+v and %+v", looks.Reliance, reads.Reliance)
	}
}

func TestRankTakesPredictionsAsModelsGiveThem(t *testing.T) {
	t.Chdir(t.TempDir())
	kit.Write(t, ".", "data.csv", "id,clean_title,2_way_label\n1,a,1\n2,b,1\n3,c,1\n4,d,0\n5,e,0\n")
	var all string
	for id := 1; id <= 5; id++ {
		all += fmt.Sprintf("%d,image,true\n%[1]d,text,true\n%[1]d,both,true\n", id)
	}
	kit.Write(t, ".", "p.csv", "id,condition,answer\n"+all+"9,both,true\n")
	kit.WantText(t, strings.Join(result[run.Summary](t, fromPredictions).Warnings, "\n"), "1 ids that the run lacks")

	// In each, two of the three true rows and one of the two fakes are right, and one is refused.
	for name, content := range map[string]string{
		"answers.csv": "id,answer\n1,True.\n2, TRUE\n3,\n4,fake\n5,true\n77,fake\n",
		"words.tsv":   "ID\tAnswer\n1\ttrue\n2\ttrue\n3\tI cannot say if it is true\n4\tFake\n5\ttrue\n",
		"numbers.csv": "id,answer\n1.0,1.0\n2.0,1.0\n3.0,nan\n4.0,0.0\n5.0,1.0\n",
		"scores.csv":  "id,p_true,p_fake\n1,0.3,0.1\n2,80,20\n3,,\n4,,0.2\n5,1e-9,1e-12\n",
		"mixed.jsonl": `{"id":1,"answer":"true","p_true":0.4,"p_fake":0.1}` + "\n" + `{"id":2,"answer":"true"}` + "\n" + `{"id":3,"answer":null}` + "\n" + `{"id":4,"answer":0}` + "\n" + `{"id":5,"answer":true}`,
	} {
		kit.Write(t, ".", name, content)
		if m := result[rank.Result](t, "rank run m="+name).Models[0]; math.Abs(m.Accuracy["all"]-175.0/3) > 1e-6 || m.Refused != 1 {
			t.Errorf("%s gives %+v", name, m)
		}
	}
	kit.WantText(t, succeed(t, "rank run words.tsv"), `most often "I cannot say if it is true"`)
	kit.Write(t, ".", "some.csv", "id,answer\n1,true\n4,fake\n")
	if r := result[rank.Result](t, "rank run some.csv answers.csv"); r.Rows["all"] != 2 || r.Models[1].Accuracy["all"] != 100 || r.Models[1].Unknown != 1 {
		t.Errorf("with a file that lacks rows, got %+v", r)
	}
	kit.WantText(t, succeed(t, "rank run some.csv"), "some.csv lacks 3 of the run's 5 rows")

	for content, want := range map[string]string{
		"id,guess\n1,true\n":                 "either answer or p_<class>",
		"id,answer\nx,true\n":                "no predictions for any usable row",
		"id,answer\n2,true\n":                "no row in common",
		"id,condition,answer\n1,text,true\n": "no row for the condition both",
		"id,p_true,p_fake\n1,-0.2,-1.7\n":    "bad.csv line 2: p_fake",
	} {
		kit.Write(t, ".", "bad.csv", content)
		fail(t, failed, "rank run some.csv bad.csv", want)
	}
	fail(t, failed, "analyze data.csv --predictions answers.csv -o other", "modbias rank")
	fail(t, wrongUsage, "rank run", "NAME=FILE")
	fail(t, wrongUsage, "rank run a=p.csv a=some.csv", "two models are called")
}

func TestARankingHasEveryFormatAndAFigure(t *testing.T) {
	t.Chdir(t.TempDir())
	shortcutRun(t, "run", 3, false)
	const name, line = "a_b&<i>", "rank run a_b&<i>=run-p.csv +x=run-p.csv "
	kit.WantText(t, succeed(t, line+"--format latex"), `a\_b\&\textless{}i`)
	kit.WantText(t, succeed(t, line+"--format markdown --table reliance"), `| a\_b\&\<i\> |`)
	kit.WantText(t, succeed(t, line+"--format csv"), "model,subset,n,rank,accuracy,accuracy_low,", "\n'+x,all,1200,1,")
	r := result[rank.Result](t, line+"-o figure")
	if got := slices.Sorted(maps.Keys(r.Models[0].Accuracy)); !slices.Equal(got, []string{"MB", "UI", "UT", "all", "control", "matched", "weighted"}) {
		t.Errorf("the subsets are %v", got)
	}
	wantRows(t, "figure/ranking.csv", fmt.Sprintf("%s matched 1 %.4f", name, r.Models[0].Accuracy["matched"]))
	if !slices.Contains(svgText(t, "figure/ranking.svg"), name) || !pdfSays(t, "figure/ranking.pdf", name) {
		t.Error("the figure lacks the model's name")
	}
	kit.Write(t, ".", "ranking.csv", kit.Read(t, "run-p.csv"))
	refuse(t, failed, "rank run ranking.csv -o . --overwrite", "a model's predictions")
}
