package scoring

import (
	"bytes"
	"encoding/gob"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
)

// Detectors of run format 2 have no spelling, and so one part fewer. gob refuses an array of another length, but
// passes over a field of another name. So those arrays have new names, and the old ones are read here.
const partsInFormat2 = 7

type (
	probes2 struct{ Probes [partsInFormat2]detect.Probe }

	detectors2 struct {
		Cues struct {
			Spaces   [partsInFormat2]detect.Space
			Problems []probes2
		}
		Refits []struct{ Variants [detect.Folds][]probes2 }
	}

	state2 struct {
		Cues struct {
			Data   [partsInFormat2]detect.ProbeData
			Probes [][partsInFormat2]detect.ProbeFit
		}
	}
)

// completeFormat2 adds what a first reading of such detectors has passed over.
func completeFormat2(content []byte, d *Detectors, state *FitState) error {
	var (
		old      detectors2
		oldState state2
	)
	if err := decode(gob.NewDecoder(bytes.NewReader(content)), &old, &oldState); err != nil {
		return err
	}
	copy(d.Cues.PartSpaces[:], old.Cues.Spaces[:])
	copy(state.Cues.PartData[:], oldState.Cues.Data[:])
	state.Cues.PartFits = make([][detect.Parts]detect.ProbeFit, len(d.Cues.Problems))
	for k := range d.Cues.Problems {
		copy(d.Cues.Problems[k].PartProbes[:], old.Cues.Problems[k].Probes[:])
		copy(state.Cues.PartFits[k][:], oldState.Cues.Probes[k][:])
		for r := range d.Refits {
			for fold, variants := range old.Refits[r].Variants {
				copy(d.Refits[r].Variants[fold][k].PartProbes[:], variants[k].Probes[:])
			}
		}
	}
	state.Groups.Index.RememberFitRows()
	return nil
}
