package analyzers

import (
	"context"
	"math"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/models/features"
)

// FlowView asks where a detector's attention takes its evidence from: how much of the logit flows in from patch tokens,
// and how much from word tokens.
var FlowView = View{
	Name:  "flow",
	Needs: features.Needs{Tokens: true},
	Columns: []Column{
		{"gap_flow", func(s *Scores) *float64 { return &s.GapFlow }},
		{"flow_image", func(s *Scores) *float64 { return &s.FlowImage }},
		{"flow_text", func(s *Scores) *float64 { return &s.FlowText }},
		{"flow_match", func(s *Scores) *float64 { return &s.FlowMatch }},
		{"s_it", func(s *Scores) *float64 { return &s.SumImage }},
		{"s_tt", func(s *Scores) *float64 { return &s.SumText }},
		{"s_it_mean", func(s *Scores) *float64 { return &s.MeanImage }},
		{"s_tt_mean", func(s *Scores) *float64 { return &s.MeanText }},
		{"s_it_max", func(s *Scores) *float64 { return &s.MaxImage }},
		{"s_tt_max", func(s *Scores) *float64 { return &s.MaxText }},
	},
	Fit:      fitFlow,
	Refit:    refitFlow,
	Scorer:   FlowScorer{},
	Average:  func(s, mean *Scores) { s.setFlow(mean.FlowImage, mean.FlowText, mean.FlowMatch) },
	Gap:      func(s *Scores) float64 { return s.GapFlow },
	PaperGap: paperFlow,
	Shared:   func(s *Scores, _ float64) float64 { return dampedShared(s.FlowImage, s.FlowText, s.FlowMatch) },
	Finding: func(s *Scores) string {
		return inLogOdds("the patches", s.FlowImage, "the words", s.FlowText, s.FlowMatch)
	},
}

// FlowScorer holds the networks of one problem.
type FlowScorer struct {
	Networks    [detect.Splits][detect.Folds]*detect.FlowNetwork // each trained without its fold
	Splits      []int                                            // those whose networks count
	Calibration detect.Calibrator

	net [detect.Splits][][2]float64 // each fit row's net flow from either modality, which only the refits need
}

// flowSources takes a row's net flow from each modality, as a mean over the splits.
func flowSources(raw *detect.Scores, net [2]float64) []source {
	return []source{fromImage(raw, net[features.Image]), fromText(raw, net[features.Text]), fromBoth(raw.Match)}
}

// fitFlow trains a network for each fold of each split, and calibrates the flows of the rows that they did not see.
func fitFlow(ctx context.Context, t Training) (Scorer, error) {
	rows := detect.FlowRows{Pairs: t.Pairs, Sign: t.Sign, Classes: t.Classes}
	for i := range t.Raw {
		rows.Match = append(rows.Match, t.Raw[i].Match)
	}
	var f FlowScorer
	// A split alone has work for only five cores, so all splits run at once.
	splits, ctx := errgroup.WithContext(ctx)
	for split := range detect.Splits {
		folds := make([]int, len(t.Folds))
		for i := range folds {
			folds[i] = t.Folds[i][split]
		}
		f.Splits = append(f.Splits, split)
		splits.Go(func() (err error) {
			f.Networks[split], f.net[split], err = rows.CrossFit(ctx, folds, t.Seed+int64(split))
			return err
		})
	}
	if err := splits.Wait(); err != nil {
		return nil, err
	}
	f.Calibration = calibrate(t, func(row int) []source {
		var mean [2]float64
		for _, byRow := range f.net {
			floats.AddScaled(mean[:], 1.0/detect.Splits, byRow[row][:])
		}
		return flowSources(&t.Raw[row], mean)
	})
	return f, nil
}

// refitFlow trains nothing, since the networks are most of a fit's cost. Each split's were trained on other rows from
// another start, so a refit takes one split's alone, and calibrates them again.
func refitFlow(t Training, fitted Scorer, number int) Scorer {
	f := fitted.(FlowScorer)
	split := number % detect.Splits
	f.Splits = []int{split}
	f.Calibration = calibrate(t, func(row int) []source { return flowSources(&t.Raw[row], f.net[split][t.Drawn[row]]) })
	return f
}

// unseeing lists the networks that were trained without a row's folds.
func (f FlowScorer) unseeing(folds [detect.Splits]int) (networks []*detect.FlowNetwork) {
	for _, split := range f.Splits {
		if folds[split] != detect.NoFold {
			networks = append(networks, f.Networks[split][folds[split]])
		}
	}
	return networks
}

// Score fills in the view's columns.
func (f FlowScorer) Score(s Sample, out *Scores) {
	var evidence []float64
	if networks := f.unseeing(s.Folds); networks != nil {
		evidence = terms(&f.Calibration, flowSources(s.Raw, scoreTokens(networks, s, out)), s.Sign)
	} else {
		// Every network has seen a copy of this row. The joint detector, which can leave out any groups, stands in.
		evidence = terms(&s.Coalitions.Both, wholePair(s.Raw), s.Sign)
	}
	out.setFlow(evidence[0], evidence[1], evidence[2])
}

func (s *Scores) setFlow(image, text, match float64) {
	s.FlowImage, s.FlowText, s.FlowMatch = image, text, match
	s.GapFlow = DampedGap(image, text, match)
}

func (s Sample) flowsBy(network *detect.FlowNetwork) [2][]float64 {
	flows, known := s.Flows[network]
	if !known {
		flows = network.Flow(s.Pair)
	}
	if s.Flows != nil {
		s.Flows[network] = flows
	}
	return flows
}

// scoreTokens fills in the sizes of the tokens' flows, and returns the net flow from each modality.
// All are means over the networks.
func scoreTokens(networks []*detect.FlowNetwork, s Sample, out *Scores) (net [2]float64) {
	var sum, peak [2]float64
	share := 1 / float64(len(networks))
	for _, network := range networks {
		for m, flows := range s.flowsBy(network) {
			net[m] += share * floats.Sum(flows)
			sum[m] += share * floats.Norm(flows, 1)
			peak[m] += share * floats.Norm(flows, math.Inf(1))
		}
	}
	out.SumImage, out.SumText = sum[features.Image], sum[features.Text]
	out.MaxImage, out.MaxText = peak[features.Image], peak[features.Text]
	out.MeanImage = out.SumImage / float64(len(s.Pair[features.Image].Tokens))
	out.MeanText = out.SumText / float64(len(s.Pair[features.Text].Tokens))
	return net
}

// paperFlow compares how much flows from each modality, whichever class it speaks for.
func paperFlow(s *Scores, aggregation string) float64 {
	image, text := s.SumImage, s.SumText
	switch aggregation {
	case "mean":
		image, text = s.MeanImage, s.MeanText
	case "max":
		image, text = s.MaxImage, s.MaxText
	}
	if image+text == 0 {
		return 0
	}
	return (image - text) / (image + text)
}
