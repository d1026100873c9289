package dataset

import "slices"

// MaxImages is how many of a row's images are used.
const MaxImages = 64

// Images lists all of the sample's images.
func (s *Sample) Images() []Image { return append([]Image{s.Image}, s.MoreImages...) }

// SetImages gives the sample one or more images. A picture that is named twice counts once.
func (s *Sample) SetImages(images []Image) {
	s.Image, s.MoreImages = images[0], nil
	for _, img := range images[1:] {
		same := func(other Image) bool { return img.Bytes > 0 && other.Hash == img.Hash }
		switch {
		case slices.ContainsFunc(s.Images(), same):
		case 1+len(s.MoreImages) == MaxImages:
			s.LacksImages = true
		default:
			s.MoreImages = append(s.MoreImages, img)
		}
	}
}

// Passages lists the texts that a model reads in turn: the sample's Windows, or else all of its Text.
func (s *Sample) Passages() []string {
	if s.Windows == nil {
		return []string{s.Text}
	}
	passages := make([]string, len(s.Windows))
	for k, window := range s.Windows {
		passages[k] = s.Text[window[0]:window[1]]
	}
	return passages
}
