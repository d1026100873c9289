package explain

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/models/features"
)

// reasons goes from the label to its evidence, and then to the samples around it.
func reasons(r *run.Run, s *subject) (all []string) {
	for _, part := range []func(*run.Run, *subject) []string{verdict, firmness, findings, shortcuts, strongest, words, region, flags, copies, grouped, alike} {
		all = append(all, part(r, s)...)
	}
	return all
}

func shortcuts(r *run.Run, s *subject) (said []string) {
	if r.Summary.NearCopies == nil { // the run has looked for neither
		return nil
	}
	for _, shortcut := range r.Summary.Shortcuts {
		if !slices.Contains(s.Shortcuts, shortcut.ID) {
			continue
		}
		sentence := fmt.Sprintf("It carries the shortcut %s: %s.", shortcut.ID, shortcut.Sentence)
		if shortcut.Class != s.Class {
			sentence += " That speaks against its class."
		}
		said = append(said, sentence)
	}
	if said == nil {
		return []string{"It carries no named shortcut."}
	}
	return said
}

func strongest(_ *run.Run, s *subject) (said []string) {
	if s.MoreImages != nil {
		said = append(said, fmt.Sprintf("Of its %d pictures, number %d speaks most for its class: %s.",
			1+len(s.MoreImages), 1+s.Strongest[features.Image], safe.Short(filepath.Base(s.StrongestPicture().Path))))
	}
	if window := s.StrongestWindow(); len(s.Windows) > 1 {
		said = append(said, fmt.Sprintf("Of the %d windows of its text, number %d speaks most for its class: %s.",
			len(s.Windows), 1+s.Strongest[features.Text], safe.Short(s.Text[window[0]:window[1]])))
	}
	return said
}

func words(r *run.Run, s *subject) []string {
	switch {
	case s.Highlights != nil:
		parts := highlighted(s.Sample)
		for i, part := range parts {
			parts[i] = safe.Short(part)
		}
		return []string{"In the caption, the text detector used " + strings.Join(slices.Compact(parts), ", ") + "."}
	case r.Summary.Stability == nil: // runs without refits have no highlights either
		return nil
	case s.Scores.PText >= analyzers.Confident:
		return []string{"No single phrase matters: the text detector went by the caption's meaning as a whole."}
	}
	return []string{"No phrase in the caption speaks clearly for its class."}
}

func region(r *run.Run, s *subject) []string {
	// A part stands out if it has this much more of the flow than an even spread would give it.
	const standsOut = 0.15
	// Under these log-odds, the picture as a whole says too little for its parts to be told apart.
	const faint = 0.5
	if s.flow == nil {
		return nil
	}
	if s.Scores.FlowImage < faint {
		return []string{"To the flow view, no part of the picture speaks clearly for its class."}
	}
	name, share, area := s.flow.strongestPart()
	if share-area < standsOut {
		return []string{"The flow toward its class comes from all over the picture, and from no one part."}
	}
	whole := "the picture"
	if r.Info.Model.Crop != 0 {
		whole = "the square that the model sees"
	}
	return []string{fmt.Sprintf("The %s of %s matters most: %s%% of the flow toward its class comes from that %s%% of the patches.",
		name, whole, figure.Rough(100*share), figure.Rough(100*area))}
}

var flagMeanings = map[string]string{
	"placeholder":  "its picture lies under several names, and may be an \"image removed\" notice",
	"near-copy":    "it is a copy or near copy of a row that the detectors learned from, and was scored without that row",
	"cut-caption":  "its caption is longer than the model reads",
	"lacks-images": "its row names further images, which were not used",
	// Runs of method 2 also have these.
	"unread-caption": "its caption is mostly in a script that the model does not know",
	"several-images": "its row names several images, and only the first that exists was used",
}

func flags(_ *run.Run, s *subject) (said []string) {
	for _, flag := range s.Flags {
		said = append(said, fmt.Sprintf("It has the flag %s: %s.", flag, flagMeanings[flag]))
	}
	return said
}

func copies(_ *run.Run, s *subject) []string {
	if len(s.copies) == 0 {
		return []string{"No other sample of the run is a copy of it."}
	}
	var names []string
	for _, other := range s.listedCopies() {
		names = append(names, fmt.Sprintf("%s (%s)", safe.Short(other.ID), safe.Short(other.Class)))
	}
	if more := len(s.copies) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	if s.Copies == 0 {
		return []string{fmt.Sprintf("Its group also holds %s.", strings.Join(names, ", "))}
	}
	return []string{fmt.Sprintf("Copies of its picture or caption connect it to %s.", strings.Join(names, ", "))}
}

func grouped(r *run.Run, s *subject) []string {
	if s.grouped == 0 {
		return nil
	}
	ties := "are only alike"
	if r.Info.Settings.Reading.GroupColumn != "" {
		ties += ", or tied to it by --group-column"
	}
	return []string{fmt.Sprintf("It was also scored without the samples that %s: %d in its group.", ties, s.grouped)}
}

func alike(r *run.Run, s *subject) (said []string) {
	among := ""
	if len(r.Samples) > searched {
		among = fmt.Sprintf(", in a draw of %d samples", searched)
	}
	for _, class := range r.Info.Classes {
		var parts []string
		for _, n := range s.alike {
			if n.Class == class {
				what := map[features.Modality]string{features.Image: "picture", features.Text: "caption"}[n.modality]
				parts = append(parts, fmt.Sprintf("%s by its %s (%s, cosine %s)", safe.Short(n.ID), what, n.Bias, hundredths(n.cosine)))
			}
		}
		if parts != nil {
			said = append(said, fmt.Sprintf("Most like it in the class %s%s: %s.", safe.Short(class), among, strings.Join(parts, ", and ")))
		}
	}
	return said
}
