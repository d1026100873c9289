package safe

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestEscapes(t *testing.T) {
	for got, want := range map[string]string{
		Cell("=1+1"): "'=1+1", Cell("@cmd"): "'@cmd", Cell(" -2+3"): "' -2+3", Cell("'=x"): "''=x",
		Cell("-0.25"): "-0.25", Cell("007"): "007", Cell("'tis"): "'tis",
		Line("a\x1b[2J\nb\u202e é"): `a\x1b[2J\nb\u202e é`,
		Shell("my file's $x"):       `'my file'\''s $x'`, Shell("runs/a-1.csv"): "runs/a-1.csv",
		LaTeX(`50% a_b & \x{}`): `50\% a\_b \& \textbackslash{}x\{\}`,
		LaTeX("a---b?`"):        "a-{}-{}-b?{}`", Markdown("~~$5$~~"): `\~\~\$5\$\~\~`,
		Markdown("a|<b>*c*"): `a\|\<b\>\*c\*`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCellsRoundTripAndNeverRun(t *testing.T) {
	kit.Property(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("'=+-@\t a1.")), 0, 5, -1).Draw(t, "text")
		if cell := Cell(text); Uncell(cell) != text || strings.IndexAny(cell, "=@\t") == 0 {
			t.Fatalf("%q becomes %q and then %q", text, cell, Uncell(cell))
		}
	})
}
