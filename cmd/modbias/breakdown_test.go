package main

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/breakdown"
	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func counted(t *testing.T, line string) (rows []string) {
	for _, row := range result[breakdown.Result](t, line).Rows {
		rows = append(rows, fmt.Sprintf("%s: %d", strings.Join(row.Values, "/"), row.Count))
	}
	return rows
}

func TestBreakdownPartsByValuesQuantilesAndCrossings(t *testing.T) {
	t.Chdir(t.TempDir())
	labelledRun(t, "run", strings.Repeat("IIMTMM", 7), "text,label,site,score,code,forum", func(i int) string {
		score := fmt.Sprint(max(0, i*i-170))
		if i >= 40 {
			score = "NA"
		}
		return fmt.Sprintf("%s,%c,%s,%d,f%d", captioned("caption")(i), "xxyzzz"[i%6], score, 10-i%3*4, i%4)
	})
	for flags, want := range map[string][]string{
		"site":         {"z: 21", "x: 14", "y: 7"},
		"site --top 1": {"z: 21", "(all other values): 21"},
		"code":         {"2: 14", "6: 14", "10: 14"},
		"site class":   {"z/a: 7", "z/b: 14", "x/a: 7", "x/b: 7", "y/a: 7"},
		// pandas.qcut cuts at 0, 210.5 and 685.75, and for thirds at 0 and 506. It then drops the cut at the least number.
		"score":               {"0: 14", "26 to 191: 6", "230 to 671: 10", "730 to 1351: 10", ": 2"},
		"score --quantiles 3": {"0: 14", "26 to 506: 13", "559 to 1351: 13", ": 2"},
	} {
		if got := counted(t, "breakdown run --by "+flags); !slices.Equal(got, want) {
			t.Errorf("--by %s: got %q", flags, got)
		}
	}
	if n := len(counted(t, "breakdown run --by score --quantiles 0")); n != 28 {
		t.Errorf("without quantiles there are %d rows", n)
	}
	x := result[breakdown.Result](t, "breakdown run --by site").Rows[1]
	if x.Shares[analyzers.UI].Share != 1 || x.Detectors.Image.Accuracy != 100 || x.Detectors.Text.Accuracy != 0 {
		t.Errorf("the site whose rows are all UI has %+v", x)
	}

	kit.WantText(t, succeed(t, "breakdown run --by forum"), `warning: "forum" nearly determines the class: it alone names that of 100%`)
	for _, column := range []string{"id", "site", "class"} {
		if out := succeed(t, "breakdown run --by "+column); strings.Contains(out, "determines") {
			t.Errorf("%s does not tell the class:\n%s", column, out)
		}
	}
	fail(t, failed, "breakdown run --by sight", `no column "sight" among id, text, label, site`)
	fail(t, wrongUsage, "breakdown run --by site site", "twice")
	fail(t, wrongUsage, "breakdown run --by score --quantiles 1", "from 2")
	fail(t, wrongUsage, "breakdown run", "by")
}

func TestBreakdownOfAMovedReleasedRunEqualsRelabels(t *testing.T) {
	t.Chdir(t.TempDir())
	kit.OK(t, os.CopyFS("project", os.DirFS(filepath.Join(packageDir, "testdata/released"))))
	want := result[run.Summary](t, "relabel project/runs/first --by text -o by").Breakdowns["text"]
	away := filepath.Join(t.TempDir(), "away")
	kit.OK(t, os.Rename("project/data", away))
	fail(t, failed, "breakdown project/runs/first --by text", "is gone or has changed", "--data")

	// The second run has kept the column, and needs no manifest.
	for _, flags := range []string{"project/runs/first --data " + away, "by"} {
		var got []run.Slice
		for _, row := range result[breakdown.Result](t, "breakdown --by text --top 50 "+flags).Rows {
			got = append(got, run.Slice{Value: row.Values[0], Samples: row.Count, Shares: row.Shares, Detectors: row.Detectors})
		}
		if len(got) < 2 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", flags, got, want)
		}
	}
}
