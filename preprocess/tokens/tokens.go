// Package tokens turns captions into the token ids that a model was trained on, grouped by word.
package tokens

// Tokenizer is a model's way of reading text. It is safe for concurrent use.
type Tokenizer interface {
	// Split reads a caption, as far as the model has room for it.
	Split(caption string) (Caption, error)
	// Frame gives the model's input for some of a caption's words: their ids, with its marks and padding.
	Frame(words []Word) []int64
}

// Caption is a tokenized caption.
type Caption struct {
	Words     []Word
	Truncated bool // the model has no room for all of it
}

// Word is a run of characters between spaces. In a script that has none, such as Chinese, it is the fewest tokens
// that reach from one of Unicode's word boundaries to another.
type Word struct {
	Start, End int // its bytes in the caption
	IDs        []int64
	Function   bool // one of the commonest words, or a single letter
}

// Len counts the caption's tokens.
func (c Caption) Len() int {
	n := 0
	for _, w := range c.Words {
		n += len(w.IDs)
	}
	return n
}
