// Package safe keeps users' text from acting as anything but text.
package safe

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var (
	formula = regexp.MustCompile(`^'*(\s*[=+\-@]|[\t\r])`)
	number  = regexp.MustCompile(`^[+-]?\d+(\.\d+)?$`)
)

// Cell puts an apostrophe before a CSV cell that a spreadsheet would run as a formula. Uncell undoes it.
func Cell(s string) string {
	if formula.MatchString(s) && !number.MatchString(s) {
		return "'" + s
	}
	return s
}

// Uncell returns the text that Cell was given.
func Uncell(s string) string {
	if bare, ok := strings.CutPrefix(s, "'"); ok && Cell(bare) == s {
		return bare
	}
	return s
}

// Line spells out control characters, so that text stays on its line and cannot steer a terminal.
func Line(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Short quotes the start of a value, for a message.
func Short(s string) string {
	const limit = 60
	if runes := []rune(s); len(runes) > limit {
		return fmt.Sprintf("%q…", string(runes[:limit]))
	}
	return strconv.Quote(s)
}

// List joins the first few names, for a message.
func List(names []string) string {
	const limit = 20
	shown := make([]string, min(len(names), limit))
	for i := range shown {
		shown[i] = Line(fmt.Sprintf("%.40s", names[i]))
	}
	if len(names) > limit {
		shown = append(shown, fmt.Sprintf("and %d more", len(names)-limit))
	}
	return strings.Join(shown, ", ")
}

var plainWord = regexp.MustCompile(`^[\w./:@%+,-]+$`)

// Shell quotes an argument of a command that is shown to the user.
func Shell(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(Line(s), "'", `'\''`) + "'"
}

// LaTeX escapes text for a LaTeX document.
func LaTeX(s string) string {
	escaped := strings.NewReplacer(`\`, `\textbackslash{}`, "~", `\textasciitilde{}`, "^", `\textasciicircum{}`,
		"<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
		"&", `\&`, "%", `\%`, "$", `\$`, "#", `\#`, "_", `\_`, "{", `\{`, "}", `\}`).Replace(Line(s))
	for ligature.MatchString(escaped) {
		escaped = ligature.ReplaceAllStringFunc(escaped, func(pair string) string { return pair[:1] + "{}" + pair[1:] })
	}
	return escaped
}

// ligature matches the pairs of marks that TeX would set as one other: a dash, or an upside-down mark.
var ligature = regexp.MustCompile("--|[!?]`")

var markup = regexp.MustCompile("[\\\\`*_|<>&~$\\[\\]]")

// Markdown escapes text for a Markdown paragraph or table cell.
func Markdown(s string) string { return markup.ReplaceAllString(Line(s), `\$0`) }
