package run

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Picture is one of a sample's images. A run from predictions has only its path.
type Picture struct {
	Path        string `json:"image"`
	Hash        string `json:"image_sha256,omitempty"`
	Transparent bool   `json:"transparent,omitempty"`
}

// Image is the picture as a reader would give it, as far as a run knows it.
func (p Picture) Image() dataset.Image {
	image := dataset.Image{Path: p.Path, Transparent: p.Transparent, Bytes: 1} // any size marks it as opened
	hash, _ := hex.DecodeString(p.Hash)                                        // a wrong hash matches no file and no record
	copy(image.Hash[:], hash)
	return image
}

// Pictures lists all of the sample's.
func (s *Sample) Pictures() []Picture {
	return append([]Picture{{s.Image, s.ImageHash, s.Transparent}}, s.MoreImages...)
}

// SetPictures gives the sample one or more.
func (s *Sample) SetPictures(all []Picture) {
	s.Image, s.ImageHash, s.Transparent = all[0].Path, all[0].Hash, all[0].Transparent
	s.MoreImages = append([]Picture(nil), all[1:]...)
}

// StrongestPicture is the one that speaks most for the sample's class, and that pages show.
func (s *Sample) StrongestPicture() Picture { return s.Pictures()[s.Strongest[features.Image]] }

// StrongestWindow is the same for its text, as a start and an end in bytes.
func (s *Sample) StrongestWindow() [2]int {
	if s.Windows == nil {
		return [2]int{0, len(s.Text)}
	}
	return s.Windows[s.Strongest[features.Text]]
}

// StrongestParts names those two, such as "picture 2 of 3". It is empty for one picture with a short caption.
func (s *Sample) StrongestParts() string {
	var names []string
	for m, count := range [2]int{1 + len(s.MoreImages), len(s.Windows)} {
		if count > 1 {
			names = append(names, fmt.Sprintf("%s %d of %d", [2]string{"picture", "text window"}[m], 1+s.Strongest[m], count))
		}
	}
	return strings.Join(names, " and ")
}

// AsRead is the sample as analyze has read it.
func (s *Sample) AsRead() dataset.Sample {
	read := dataset.Sample{ID: s.ID, Class: s.Class, Text: s.Text, Windows: s.Windows, Image: s.Pictures()[0].Image()}
	for _, p := range s.MoreImages {
		read.MoreImages = append(read.MoreImages, p.Image())
	}
	return read
}
