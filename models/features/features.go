// Package features defines what an encoder gives for an image or a caption. It has no cgo.
package features

import "math"

// Version numbers the way features are computed: pixels, token ids, cores and the basis. Raise it with any change
// that moves them, and stores will keep old and new features apart.
const Version = 1

// VersionIn is the number of the features that are computed in a precision. The arithmetic of the lower ones has
// changed more often than that of fp32.
func VersionIn(precision string) int {
	return Version + map[string]int{"fp16": 2, "int8": 3}[precision]
}

// Readable tells whether features of a precision and a version stand for what today's do, but for their rounding.
func Readable(precision string, version int) bool {
	return version >= Version && version <= VersionIn(precision)
}

// Modality is Image or Text.
type Modality uint8

// The two modalities.
const (
	Image Modality = iota
	Text
)

func (m Modality) String() string { return [...]string{"image", "text"}[m] }

// CoreSize is how many of n patches or words form the core: 40%, and at least one.
func CoreSize(n int) int { return min(n, max(1, int(math.Round(0.4*float64(n))))) }

// Item holds the features of one image or caption.
type Item struct {
	// Whole, Core and Rest are the embeddings from three forward passes: over everything, over the patches or
	// words that draw most attention, and over the others.
	Whole, Core, Rest []float32
	// Texture is the mean of an image's patch tokens after the first quarter of the tower's layers, with no final
	// norm. It still shows how a picture was made and saved, which the embeddings are trained to ignore. It is nil
	// for a caption.
	Texture []float32

	// Tokens describes the last layer's patches, or its real text tokens and the pooled position.
	Tokens []Token
	// Vectors holds a row for each of Tokens, in the basis that the encoder was given.
	Vectors []float32

	parts []Item // nil unless Join has made it
}

// Token is one patch or text token.
type Token struct {
	Position  int     // in the model's input
	Attention float32 // from the pooling query, as a mean over heads
	InCore    bool
	// Start and End bound, in bytes of the caption, the word that a text token is part of. They are equal otherwise.
	Start, End int
}

// Width is the length of one token's vector, or 0 if the item has no tokens.
func (it *Item) Width() int { return len(it.Vectors) / max(1, len(it.Tokens)) }

// Pair is a sample's features, by Modality.
type Pair [2]Item

// Needs names the features that cost extra time or memory.
type Needs struct {
	Masked bool // the core and rest passes
	Tokens bool // each patch's and word's vector
}
