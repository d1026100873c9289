// Package vision is what vision towers share: the image processor's settings, and the patch embedding.
package vision

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/modality-bias-eval/modbias/models/internal/config"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

// PillowBicubic is the number by which Pillow, and so a processor's file, names that filter.
const PillowBicubic = 3

// filters is keyed by Pillow's numbers.
var filters = map[int]pixels.Filter{PillowBicubic: pixels.Bicubic}

// Processor is the settings of one of transformers' image processors.
type Processor struct {
	Size      Size       `json:"size"`
	CropSize  Size       `json:"crop_size"`
	Crop      bool       `json:"do_center_crop"`
	Mean      [3]float32 `json:"image_mean"`
	Deviation [3]float32 `json:"image_std"`
	Factor    float32    `json:"rescale_factor"`
	Resize    bool       `json:"do_resize"`
	Resample  int        `json:"resample"`
	Rescale   bool       `json:"do_rescale"`
	Normalize bool       `json:"do_normalize"`
}

// Size is a height and width, or the length of the shorter side.
type Size struct {
	Height, Width int
	Shortest      int `json:"shortest_edge"`
}

// UnmarshalJSON also reads the bare number of older files.
func (s *Size) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	type fields Size
	*s = Size{}
	if json.Unmarshal(data, &s.Shortest) == nil {
		return nil
	}
	return json.Unmarshal(data, (*fields)(s))
}

func (s Size) square(side int) bool { return s.Shortest == side || s.Height == side && s.Width == side }

// Read lays the model's settings over the defaults in p, and returns how it prepares images of the given side.
// accepted lists the filters that the architecture's checkpoints may ask for, the usual one first.
func (p *Processor) Read(find config.Finder, side int, accepted ...pixels.Filter) (recipe pixels.Recipe, err error) {
	// Since version 5, transformers saves the image processor inside the processor's file.
	file := struct {
		*Processor
		Nested *Processor `json:"image_processor"`
	}{p, p}
	check := func() (err error) {
		recipe, err = p.recipe(side, accepted)
		return err
	}
	err = config.Read(find, &file, check, "preprocessor_config.json", "processor_config.json")
	return recipe, err
}

func (p *Processor) recipe(side int, accepted []pixels.Filter) (pixels.Recipe, error) {
	filter, known := filters[p.Resample]
	if !p.Resize || !known || !slices.Contains(accepted, filter) {
		return pixels.Recipe{}, fmt.Errorf(
			"it does not resize with the %s filter; use a model that does, as CLIP and SigLIP 1 do and SigLIP 2 does not", accepted[0])
	}
	shortest := p.Size.Shortest
	cropsToSide := p.Crop && p.CropSize.square(side)
	scalesAndCrops := cropsToSide && shortest >= side && shortest <= 2*side
	stretches := (cropsToSide || !p.Crop) && shortest == 0 && p.Size.square(side)
	if !scalesAndCrops && !stretches {
		return pixels.Recipe{}, fmt.Errorf("the model needs images resized to %d px; use the processor config that came with the weights", side)
	}
	return pixels.Recipe{Size: side, Shortest: shortest, Filter: filter}, nil
}

// affine gives the rescaling and normalisation as pixel × scale + shift.
func (p *Processor) affine() (scale, shift [3]float32) {
	for i := range 3 {
		scale[i] = 1
		if p.Rescale {
			scale[i] = p.Factor
		}
		if p.Normalize {
			scale[i] /= p.Deviation[i]
			shift[i] = -p.Mean[i] / p.Deviation[i]
		}
	}
	return scale, shift
}
