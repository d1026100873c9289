// Package render lays results out for the terminal and for papers. It computes nothing.
package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

// grid is a table whose first row is its header. Its first column, or its first few that hold words, are set to the
// left and the others to the right.
type grid [][]string

func (g *grid) add(cells ...string) { *g = append(*g, cells) }

func (g grid) text(w io.Writer)     { g.textWith(w, 1) }
func (g grid) markdown(w io.Writer) { g.markdownWith(w, 1) }
func (g grid) latex(w io.Writer)    { g.latexWith(w, 1) }

func (g grid) textWith(w io.Writer, words int) {
	widths := make([]int, len(g[0]))
	for _, row := range g {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(safe.Line(cell)))
		}
	}
	fmt.Fprintln(w)
	for _, row := range g {
		var line strings.Builder
		for i, cell := range row {
			cell = safe.Line(cell)
			padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell))
			if i > 0 {
				line.WriteString("   ")
			}
			if i < words {
				line.WriteString(cell + padding)
			} else {
				line.WriteString(padding + cell)
			}
		}
		fmt.Fprintln(w, strings.TrimRight(line.String(), " "))
	}
}

func (g grid) joined(row int, separator string, escape func(string) string) string {
	cells := make([]string, len(g[0]))
	for i, cell := range g[row] {
		cells[i] = escape(cell)
	}
	return strings.Join(cells, separator)
}

func (g grid) markdownWith(w io.Writer, words int) {
	for row := range g {
		fmt.Fprintf(w, "| %s |\n", g.joined(row, " | ", safe.Markdown))
		if row == 0 {
			fmt.Fprintf(w, "|%s%s\n", strings.Repeat("---|", words), strings.Repeat("---:|", len(g[0])-words))
		}
	}
	fmt.Fprintln(w)
}

// latexWith needs no package.
func (g grid) latexWith(w io.Writer, words int) {
	fmt.Fprintf(w, "\\begin{tabular}{%s%s}\n\\hline\n", strings.Repeat("l", words), strings.Repeat("r", len(g[0])-words))
	for row := range g {
		line := g.joined(row, " & ", safe.LaTeX)
		// The line break that ends the row before would take a bracket or a star for its own argument.
		if start := strings.TrimSpace(line); strings.HasPrefix(start, "[") || strings.HasPrefix(start, "*") {
			line = "{}" + line
		}
		fmt.Fprintf(w, "%s \\\\\n", line)
		if row == 0 {
			fmt.Fprintln(w, `\hline`)
		}
	}
	fmt.Fprint(w, "\\hline\n\\end{tabular}\n\n")
}

// within shows a figure with its interval, both times scale.
func within(value float64, interval metrics.Interval, scale float64) string {
	from, to := figure.Ends(scale*interval[0], scale*interval[1])
	return fmt.Sprintf("%s (%4s-%4s)", figure.Tenths(scale*value), from, to)
}

func optional(percent *float64) string {
	if percent == nil {
		return "-"
	}
	return figure.Tenths(*percent)
}
