package analyzers

import "github.com/modality-bias-eval/modbias/internal/views"

// DampedGap compares evidence from the image with evidence from the text.
//
// Deprecated: use Rule.Gap.
func DampedGap(image, text, cross float64) float64 { return views.DampedGap(image, text, cross) }
