package views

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
