package transformer

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

// The numbers by which Pillow, and so a processor's file, names its filters.
const (
	pillowBilinear = 2
	PillowBicubic  = 3
)

// filters is keyed by Pillow's numbers.
var filters = map[int]pixels.Filter{pillowBilinear: pixels.Bilinear, PillowBicubic: pixels.Bicubic}

// ImageProcessor is the settings of one of transformers' image processors.
type ImageProcessor struct {
	Size      ImageSize  `json:"size"`
	CropSize  ImageSize  `json:"crop_size"`
	Crop      bool       `json:"do_center_crop"`
	Mean      [3]float32 `json:"image_mean"`
	Deviation [3]float32 `json:"image_std"`
	Factor    float32    `json:"rescale_factor"`
	Resize    bool       `json:"do_resize"`
	Resample  int        `json:"resample"`
	Rescale   bool       `json:"do_rescale"`
	Normalize bool       `json:"do_normalize"`
}

// ImageSize is a height and width, or the length of the shorter side.
type ImageSize struct {
	Height, Width int
	Shortest      int `json:"shortest_edge"`
}

// UnmarshalJSON also reads the bare number of older files.
func (s *ImageSize) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	type fields ImageSize
	*s = ImageSize{}
	if json.Unmarshal(data, &s.Shortest) == nil {
		return nil
	}
	return json.Unmarshal(data, (*fields)(s))
}

func (s ImageSize) square(side int) bool {
	return s.Shortest == side || s.Height == side && s.Width == side
}

// Read lays the model's settings over the defaults in p, and returns how it prepares images of the given side.
func (p *ImageProcessor) Read(find Finder, side int) (recipe pixels.Recipe, err error) {
	// Since version 5, transformers saves the image processor inside the processor's file.
	file := struct {
		*ImageProcessor
		Nested *ImageProcessor `json:"image_processor"`
	}{p, p}
	check := func() (err error) {
		recipe, err = p.recipe(side)
		return err
	}
	err = ReadConfig(find, &file, check, "preprocessor_config.json", "processor_config.json")
	return recipe, err
}

func (p *ImageProcessor) recipe(side int) (pixels.Recipe, error) {
	filter, known := filters[p.Resample]
	if !p.Resize || !known {
		return pixels.Recipe{}, errors.New("it does not resize with the bilinear or the bicubic filter (resample 2 or 3); use a model that does, as CLIP and SigLIP do")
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
func (p *ImageProcessor) affine() (scale, shift [3]float32) {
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
