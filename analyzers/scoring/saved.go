package scoring

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
)

// registerScorers tells gob each view's type, under a name that stays when the code is moved.
func registerScorers() {
	for _, view := range analyzers.AllViews {
		gob.RegisterName("view "+view.Name, view.Scorer)
	}
}

// bulk points to the large parts of a state. gob builds each value in memory before it writes it, so these are saved
// one by one, after all else. Their order is part of the format.
func (m *FitState) bulk() []any {
	index := &m.Groups.Index
	parts := []any{&index.Pictures, &index.Sides[0], &index.Sides[1]}
	for part := range m.Cues.PartData {
		parts = append(parts, &m.Cues.PartData[part])
	}
	for family := range m.Cues.Motifs {
		parts = append(parts, &m.Cues.Motifs[family])
	}
	return parts
}

// withoutBulk is a shallow copy in which those parts are empty.
func (m *FitState) withoutBulk() *FitState {
	rest := &FitState{Groups: new(*m.Groups), Cues: new(*m.Cues)}
	for _, part := range rest.bulk() {
		reflect.ValueOf(part).Elem().SetZero()
	}
	return rest
}

// Write saves the detectors and their state, with any other plain data that goes with them.
func (d *Detectors) Write(w io.Writer, state *FitState, others ...any) error {
	registerScorers()
	encoder := gob.NewEncoder(w)
	for _, value := range slices.Concat([]any{d, state.withoutBulk()}, others, state.bulk()) {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return nil
}

// ReadDetectors reads what Write has saved. others points to where the other data goes.
func ReadDetectors(content []byte, state *FitState, others ...any) (*Detectors, error) {
	d := &Detectors{}
	decoder := gob.NewDecoder(bytes.NewReader(content))
	err := decode(decoder, append([]any{d, state}, others...)...)
	switch {
	case err != nil:
	case state.Cues.PartFits == nil:
		err = completeFormat2(content, d, state)
	case state.Groups.Index.Sides[0].Sketches == nil: // a stored state may have its bulk within it
		err = decode(decoder, state.bulk()...)
	}
	if err != nil {
		return nil, fmt.Errorf("the saved detectors cannot be read: %w", err)
	}
	return d, nil
}

func decode(decoder *gob.Decoder, into ...any) error {
	registerScorers()
	for _, value := range into {
		if err := decoder.Decode(value); err != nil {
			return err
		}
	}
	return nil
}
