package report

import (
	"fmt"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

func counted(n int) string {
	if n == 1 {
		return "1 sample"
	}
	return fmt.Sprintf("%d samples", n)
}

func percent(share float64) string { return figure.Tenths(100 * share) }

func hundredths(v float64) string { return figure.Fixed(v, 2) }

// signed writes a gap, whose sign is its meaning.
func signed(gap, epsilon float64) string {
	size := figure.Beside(max(gap, -gap), epsilon)
	switch {
	case size == hundredths(0):
		return size
	case gap < 0:
		return "−" + size
	}
	return "+" + size
}

// ends writes an interval in percent. scale is 100 for an interval of shares, and 1 for one of percentages.
func ends(scale float64, interval metrics.Interval) string {
	from, to := figure.Ends(scale*interval[0], scale*interval[1])
	return from + "–" + to
}

func maybe(percent *float64) string {
	if percent == nil {
		return "–"
	}
	return figure.Tenths(*percent)
}

// clip makes users' text short enough for the page.
func clip(s string) string {
	if short := fmt.Sprintf("%.*s", shownRunes, s); short != s {
		s = short + "…"
	}
	return oneLine(s)
}

var breaks = strings.NewReplacer("\r", " ", "\n", " ", "\t", " ")

func oneLine(s string) string { return safe.Line(breaks.Replace(s)) }
