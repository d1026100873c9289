package analyzers

import (
	"fmt"

	"github.com/modality-bias-eval/modbias/internal/figure"
)

// damping keeps a gap small when there is little evidence on either side.
const damping = 2

// DampedGap compares evidence from the image with evidence from the text. Each argument is a term of the logit,
// signed toward the sample's class; what speaks against the class counts as nothing.
func DampedGap(image, text, cross float64) float64 {
	image, text, cross = max(0, image), max(0, text), max(0, cross)
	return (image - text) / (image + text + cross + damping)
}

// dampedShared is the evidence that cancels in DampedGap, on the same scale.
func dampedShared(image, text, cross float64) float64 {
	image, text, cross = max(0, image), max(0, text), max(0, cross)
	return min(image, text) / (image + text + cross + damping)
}

// inLogOdds puts the three terms of a DampedGap into words.
func inLogOdds(imageSource string, image float64, textSource string, text, cross float64) string {
	return fmt.Sprintf("%s add %s to the log-odds of its class, %s %s, and their match %s",
		imageSource, figure.Fixed(image, 1), textSource, figure.Fixed(text, 1), figure.Fixed(cross, 1))
}
