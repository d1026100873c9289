package export

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/models/features"
)

var le = binary.LittleEndian

func scoreArrays(r *run.Run) (all []array) {
	add := func(name string, k kind, shape []int, row func([]byte, *run.Sample) []byte) {
		all = append(all, array{name, k, shape, func(dst []byte, i int) ([]byte, error) { return row(dst, &r.Samples[i]), nil }})
	}
	words := func(name string, of func(*run.Sample) string) {
		add(name, text, nil, func(dst []byte, s *run.Sample) []byte { return append(dst, of(s)...) })
	}
	numbers := func(name string, of func(*run.Sample) float64) {
		add(name, double, nil, func(dst []byte, s *run.Sample) []byte { return le.AppendUint64(dst, math.Float64bits(of(s))) })
	}
	integers := func(name string, shape []int, of func(*run.Sample) []int) {
		add(name, integer, shape, func(dst []byte, s *run.Sample) []byte {
			for _, v := range of(s) {
				dst = le.AppendUint64(dst, uint64(v))
			}
			return dst
		})
	}
	words("id", func(s *run.Sample) string { return s.ID })
	integers("class", nil, func(s *run.Sample) []int { return []int{slices.Index(r.Info.Classes, s.Class)} })
	words("class_name", func(s *run.Sample) string { return s.Class })
	words("bias", func(s *run.Sample) string { return string(s.Bias) })
	words("kind", func(s *run.Sample) string { return string(s.Kind) })
	for _, view := range r.Info.Settings.Views {
		words(view, func(s *run.Sample) string { return string(r.Label(s, view)) })
	}
	integers("group", nil, func(s *run.Sample) []int { return []int{s.Group} })
	if splits := len(r.Samples[0].Folds); splits > 0 {
		integers("fold", []int{splits}, func(s *run.Sample) []int { return s.Folds })
	}
	for _, c := range analyzers.Columns() {
		if slices.Contains(r.Info.Scores, c.Name) {
			numbers(c.Name, func(s *run.Sample) float64 { return *c.Of(&s.Scores) })
		}
	}
	words("shortcut", func(s *run.Sample) string { return cmp.Or(s.Shortcuts...) })
	words("flags", func(s *run.Sample) string { return strings.Join(s.Flags, ";") })
	numbers("gap", func(s *run.Sample) float64 { return s.Gap })
	numbers("margin", func(s *run.Sample) float64 { return s.Margin })
	if r.Summary.Stability != nil {
		numbers("stability", func(s *run.Sample) float64 { return *s.Stability })
	}
	words("solved_by", (*run.Sample).SolvedBy)
	integers("image_part", nil, func(s *run.Sample) []int { return s.Strongest[:1] })
	integers("text_part", []int{2}, func(s *run.Sample) []int { return new(s.StrongestWindow())[:] })
	if r.Info.Learned != nil {
		for k, label := range analyzers.Labels() {
			numbers("p_"+string(label), func(s *run.Sample) float64 { return s.Probabilities[k] })
		}
		add("taught", boolean, nil, func(dst []byte, s *run.Sample) []byte {
			if s.Taught {
				return append(dst, 1)
			}
			return append(dst, 0)
		})
	}
	return all
}

// cursor keeps the features of the row that was asked for last, since Parquet asks for a row's arrays in turn.
type cursor struct {
	run   *run.Run
	store *run.Store
	at    [2]int
	pair  features.Pair
}

func (c *cursor) item(i int, m features.Modality) (it *features.Item, err error) {
	if c.at[m] != i {
		c.at[m] = i
		c.pair[m], err = c.store.Item(&c.run.Samples[i], m)
	}
	return &c.pair[m], err
}

func (c *cursor) flow(i int, m features.Modality) ([]float64, error) {
	if _, err := c.item(i, 1-m); err != nil {
		return nil, err
	}
	return c.store.Flow(&c.run.Samples[i], &c.pair)[m], nil
}

// featureSuffixes lists what may follow "image" or "text" in the name of a feature's array.
var featureSuffixes = []string{"", "_core", "_rest", "_tokens", "_attention", "_core_mask", "_mask", "_span", "_flow", "_texture", "_part"}

func featureArrays(r *run.Run, store *run.Store) (all []array, err error) {
	c := &cursor{run: r, store: store, at: [2]int{-1, -1}}
	for _, m := range []features.Modality{features.Image, features.Text} {
		first, err := c.item(0, m)
		if err != nil {
			return nil, err
		}
		add := func(suffix string, k kind, shape []int, row func(dst []byte, i int, it *features.Item) ([]byte, error)) {
			all = append(all, array{m.String() + suffix, k, shape, func(dst []byte, i int) ([]byte, error) {
				it, err := c.item(i, m)
				if err != nil {
					return nil, err
				}
				return row(dst, i, it)
			}})
		}
		embeddings := []string{"", "_core", "_rest"}
		if scored, _ := analyzers.SelectViews(r.Views()); !scored.Needs().Masked && !store.Masked(m) {
			embeddings = embeddings[:1]
		}
		for part, suffix := range embeddings {
			add(suffix, single, []int{len(first.Whole)}, func(dst []byte, _ int, it *features.Item) ([]byte, error) {
				embedding := [][]float32{it.Whole, it.Core, it.Rest}[part]
				if embedding == nil {
					return nil, errors.New("the feature store has lost masked passes of this run; run analyze again to encode them")
				}
				return linalg.AppendFloat32(dst, embedding), nil
			})
		}
		if m == features.Image && store.Textured() {
			add("_texture", single, []int{len(first.Texture)}, func(dst []byte, _ int, it *features.Item) ([]byte, error) {
				return linalg.AppendFloat32(dst, it.Texture), nil
			})
		}

		positions, width := store.Positions[m], first.Width()
		byToken := func(suffix string, k kind, shape []int, put func(at []byte, it *features.Item, t int) []byte) {
			add(suffix, k, shape, func(dst []byte, _ int, it *features.Item) ([]byte, error) {
				return scatter(dst, it, k, shape, func(at []byte, t int) { put(at, it, t) }), nil
			})
		}
		byToken("_tokens", single, []int{positions, width}, func(at []byte, it *features.Item, t int) []byte {
			return linalg.AppendFloat32(at, it.Vectors[t*width:][:width])
		})
		byToken("_attention", single, []int{positions}, func(at []byte, it *features.Item, t int) []byte {
			return le.AppendUint32(at, math.Float32bits(it.Tokens[t].Attention))
		})
		byToken("_core_mask", boolean, []int{positions}, func(at []byte, it *features.Item, t int) []byte {
			if it.Tokens[t].InCore {
				return append(at, 1)
			}
			return at
		})
		if m == features.Text {
			byToken("_mask", boolean, []int{positions}, func(at []byte, _ *features.Item, _ int) []byte { return append(at, 1) })
			byToken("_span", integer, []int{positions, 2}, func(at []byte, it *features.Item, t int) []byte {
				return le.AppendUint64(le.AppendUint64(at, uint64(it.Tokens[t].Start)), uint64(it.Tokens[t].End))
			})
		}
		if r.Networks != nil {
			add("_flow", single, []int{positions}, func(dst []byte, i int, it *features.Item) ([]byte, error) {
				flow, err := c.flow(i, m)
				if err != nil {
					return nil, err
				}
				return scatter(dst, it, single, []int{positions}, func(at []byte, t int) { le.AppendUint32(at, math.Float32bits(float32(flow[t]))) }), nil
			})
		}
	}
	return all, nil
}

// scatter makes a row of zeros with a slot for each position, and lets put append each token's value to its slot.
// It takes the first picture or window. The strongest would tell whoever trains on the export the class.
func scatter(dst []byte, it *features.Item, k kind, shape []int, put func(slot []byte, token int)) []byte {
	size := k.size * elements(shape[1:])
	dst = append(dst, make([]byte, shape[0]*size)...)
	for t, token := range it.Part(0).Tokens {
		put(dst[token.Position*size:][:0:size], t)
	}
	return dst
}

func elements(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}
