package report

import (
	"context"
	"encoding/json"
	"fmt"
	"html/template"
	"slices"
	"unicode/utf8"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/picture"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/seeded"
)

// mostListed is how many samples the page can hold.
const mostListed = 10_000

// captionLimits are the lengths to which captions are cut, in characters: the first that lets all fit.
var captionLimits = []int{2000, 500, 150}

// finder is what the page's script searches, and what the page says of it.
type finder struct {
	Data        template.JS // a listing, as JSON
	Listed      int
	Pictured    int  // samples that have a picture in the page
	Cut         int  // the length to which captions were cut, if any was
	Highlighted bool // whether any caption has a highlight
}

type listing struct {
	Samples  []entry  `json:"samples"`
	Previews []string `json:"previews"` // data URLs
	Reasons  []string `json:"reasons"`  // the few sentences that say why samples have their labels
}

// entry is a sample as its card shows it. The figures are rounded here, so that they read as they do elsewhere.
type entry struct {
	ID        string          `json:"id"`
	Class     string          `json:"class"`
	Label     analyzers.Label `json:"label"`
	Kind      analyzers.Kind  `json:"kind,omitempty"`
	Shortcuts []string        `json:"shortcut,omitempty"`
	Flags     []string        `json:"flag,omitempty"`
	Caption   []string        `json:"caption"`         // in pieces, of which every second is highlighted
	Parts     string          `json:"parts,omitempty"` // those that speak most for its class
	Why       int             `json:"why"`             // its place among the reasons
	Gap       string          `json:"gap"`
	Margin    json.Number     `json:"margin"` // with more decimals than are shown, to sort by
	Shown     string          `json:"shown"`  // the margin, as it is shown
	Stability string          `json:"stability,omitempty"`
	P         [3]string       `json:"p"`               // of the class, by the image, text and joint detectors
	Views     []string        `json:"views"`           // the gap of each
	Odds      []string        `json:"odds,omitempty"`  // of UI, MB and UT by a learned rule
	Card      int             `json:"card,omitempty"`  // its place in the gallery, from 1
	Preview   int             `json:"small,omitempty"` // its place among the previews, from 1

	sample *run.Sample
	cut    bool
}

// newFinder lists a run's samples in at most room bytes. Their numbers and words come first, and pictures get the rest.
func newFinder(ctx context.Context, r *run.Run, cards []card, room int) (finder, error) {
	entries, limit, size, err := fit(r, cards, room)
	if err != nil {
		return finder{}, err
	}
	previews, err := addPreviews(ctx, entries, room-size)
	if err != nil {
		return finder{}, err
	}
	var reasons []string
	for i := range entries {
		why := r.Why(entries[i].sample)
		if !slices.Contains(reasons, why) {
			reasons = append(reasons, why)
		}
		entries[i].Why = slices.Index(reasons, why)
	}
	data, err := json.Marshal(listing{entries, previews, reasons})
	// json.Marshal escapes "<", so no caption can end the script element.
	f := finder{Data: template.JS(data), Listed: len(entries)}
	for _, e := range entries {
		if e.Preview > 0 || e.Card > 0 && cards[e.Card-1].Missing == "" {
			f.Pictured++
		}
		if e.cut {
			f.Cut = limit
		}
		f.Highlighted = f.Highlighted || len(e.Caption) > 1
	}
	return f, err
}

// fit cuts captions shorter, and only then lists fewer samples, until the entries fit. It also gives the length to
// which it cut captions, and the entries' size.
func fit(r *run.Run, cards []card, room int) (entries []entry, limit, size int, err error) {
	place := map[*run.Sample]int{}
	for i, c := range cards {
		place[c.Sample] = i + 1
	}
	for count := min(len(r.Samples), mostListed); ; count = count * 3 / 4 {
		samples := subset(r, place, count)
		for _, limit = range captionLimits {
			entries = entries[:0]
			for _, s := range samples {
				e := newEntry(r, s, limit)
				e.Card = place[s]
				entries = append(entries, e)
			}
			data, err := json.Marshal(entries)
			if err != nil || len(data) <= room {
				return entries, limit, len(data), err
			}
		}
		if count <= len(cards) {
			return entries, limit, room, nil
		}
	}
}

// subset gives count samples in the manifest's order: those of the gallery, and others at random.
func subset(r *run.Run, gallery map[*run.Sample]int, count int) (samples []*run.Sample) {
	order := seeded.Order(r.Info.Settings.Seed, "report", len(r.Samples), func(i int) string { return r.Samples[i].ID })
	others := count - len(gallery)
	var chosen []int
	for _, i := range order {
		if gallery[&r.Samples[i]] > 0 {
			chosen = append(chosen, i)
		} else if others > 0 {
			chosen = append(chosen, i)
			others--
		}
	}
	slices.Sort(chosen)
	for _, i := range chosen {
		samples = append(samples, &r.Samples[i])
	}
	return samples
}

func newEntry(r *run.Run, s *run.Sample, limit int) entry {
	e := entry{
		ID: clip(s.ID), Class: clip(s.Class), Label: s.Bias, Kind: s.Kind, Shortcuts: s.Shortcuts, Flags: s.Flags,
		Gap: signed(s.Gap, r.Info.Settings.Epsilon), Margin: json.Number(figure.Fixed(s.Margin, 6)), Shown: hundredths(s.Margin),
		P:     [3]string{run.ShownP(s.Scores.PImage), run.ShownP(s.Scores.PText), run.ShownP(s.Scores.PBoth)},
		Parts: s.StrongestParts(), sample: s,
	}
	e.Caption, e.cut = caption(s, limit)
	for _, view := range r.Info.Settings.Views {
		e.Views = append(e.Views, signed(r.Info.Settings.Gap(view, &s.Scores), r.Info.Settings.Threshold(view)))
	}
	if s.Stability != nil {
		e.Stability = hundredths(*s.Stability)
	}
	if s.Probabilities != nil {
		for _, p := range s.Probabilities {
			e.Odds = append(e.Odds, hundredths(p))
		}
	}
	return e
}

// caption gives limit characters of a sample's caption, in pieces, and tells whether there were more. Of a longer one
// it starts at the window that speaks most for the class.
func caption(s *run.Sample, limit int) (pieces []string, cut bool) {
	skip := 0
	if utf8.RuneCountInString(s.Text) > limit {
		skip = s.StrongestWindow()[0]
	}
	cut = skip > 0
	for _, piece := range picture.Pieces(s.Text, s.Highlights) {
		text := piece.Text[min(skip, len(piece.Text)):]
		skip -= len(piece.Text) - len(text)
		if cut && pieces == nil {
			text = "…" + text
		}
		length := utf8.RuneCountInString(text)
		if length > limit {
			return append(pieces, oneLine(fmt.Sprintf("%.*s…", limit, text))), true
		}
		pieces = append(pieces, oneLine(text))
		limit -= length
	}
	return pieces, cut
}
