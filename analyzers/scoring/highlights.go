package scoring

import (
	"regexp"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/phrases"
	"github.com/modality-bias-eval/modbias/models/features"
)

// A phrase is highlighted if it is worth telling log-odds by itself, and the text detector gives the class at least
// convinced. The detector may have the phrase from its spelling probe, so its own use of phrases cannot say.
const telling, convinced = 1.0, 0.62

// highlights finds the bytes of a caption that the text detector used: its named shortcuts, or else its most telling
// phrase. There are none if only the caption's meaning counts.
func (d *Detectors) highlights(memory *FitState, row *Row, reading *detect.Reading, result *Result) [][2]int {
	var spans []phrases.Span
	caption := row.Caption
	for _, k := range result.Carried {
		if shortcut := &d.Shortcuts[k]; shortcut.Modality == features.Text {
			spans = append(spans, shortcut.Spans(&reading.Caption)...)
		}
	}
	if spans != nil {
		return merged(caption, spans)
	}

	k, sign := detect.ProblemOf(row.Class, d.Classes)
	motif, evidence := memory.Cues.StrongestPhrase(&d.Cues.Problems[k], reading, sign, result.related())
	if sign*evidence >= telling && result.Scores.PText >= convinced {
		pattern := d.Cues.Vocabulary.Pattern(motif, &reading.Caption)
		return merged(caption, pattern.Spans(&reading.Caption))
	}
	return nil
}

// tagName is what follows the sign of a hashtag or a mention.
var tagName = regexp.MustCompile(`^[\pL\pN\pM_]{1,40}`)

// merged puts spans in order, and joins those that touch. A detector may go by the sign of a hashtag alone, but to a
// reader the sign and its name are one word.
func merged(caption string, spans []phrases.Span) (marks [][2]int) {
	for k, span := range spans {
		if strings.ContainsAny(caption[span.End-1:span.End], "#@") {
			spans[k].End += len(tagName.FindString(caption[span.End:]))
		}
	}
	for _, span := range phrases.Joined(spans) {
		marks = append(marks, [2]int{span.Start, span.End})
	}
	return marks
}
