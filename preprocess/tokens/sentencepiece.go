package tokens

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/sugarme/tokenizer/spm"
	"google.golang.org/protobuf/encoding/protowire"
)

const space = "▁"

// Field numbers and piece kinds of sentencepiece_model.proto.
const (
	modelPiece, modelTrainer, modelNormalizer = 1, 2, 3
	trainerAlgorithm                          = 3
	normalizerCharacterMap                    = 2
	pieceText, pieceScore, pieceKind          = 1, 2, 3
	kindNormal, kindControl                   = 1, 3
	kindUserDefined, kindByte                 = 4, 6
)

// An algorithm is the way in which a model cuts text into pieces, by its number in the file.
type algorithm uint64

const (
	unigram algorithm = 1
	byteBPE algorithm = 2
)

var algorithmNames = map[algorithm]string{unigram: "Unigram", byteBPE: "BPE"}

// sentencePiece is a vocabulary with byte fallback.
type sentencePiece struct {
	algorithm   algorithm
	pieces      map[string]piece
	userDefined []string // pieces that were added by hand, which only BPE uses
	sizes       []int    // by id, how many bytes a piece spells, not counting spaces
	longest     int      // bytes in the longest piece
	lowest      float32  // the worst piece's score
	bytes       [256]int64
	end, pad    int64
	characters  *spm.Precompiled // nil if the model maps none

	isFunction func(word string) bool // of a word in lower case
}

type piece struct {
	id    int64
	score float32
}

// readSentencePiece reads a model for a tower that embeds vocabulary ids.
func readSentencePiece(path string, want algorithm, vocabulary int) (*sentencePiece, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := parseSentencePiece(data, want)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be used: %w; download the model again", path, err)
	}
	if id := m.highestID(); id >= int64(vocabulary) {
		return nil, fmt.Errorf("%s has the id %d and the model embeds %d; use the vocabulary that came with the weights", path, id, vocabulary)
	}
	return m, nil
}

func parseSentencePiece(data []byte, want algorithm) (*sentencePiece, error) {
	const usualPiece = 16 // bytes in the file
	m := &sentencePiece{algorithm: want, pieces: make(map[string]piece, len(data)/usualPiece), end: -1, pad: -1}
	found := unigram // unless the file says otherwise
	err := eachField(data, func(field protowire.Number, value []byte) (err error) {
		switch field {
		case modelPiece:
			err = m.addPiece(value)
		case modelTrainer:
			found, err = readAlgorithm(value)
		case modelNormalizer:
			err = eachField(value, m.setNormalizer)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	lacksMarks := m.end < 0 || want == byteBPE && m.pad < 0
	if found != want || lacksMarks || m.lowest == 0 || slices.Contains(m.bytes[:], 0) {
		return nil, fmt.Errorf("it is not a %s model with byte fallback and an end mark", algorithmNames[want])
	}
	if want == byteBPE || isMultilingual(m.pieces) {
		m.isFunction = multilingualFunctionWords(m.pieces)
	} else {
		m.isFunction = englishFunctionWords(m.pieces)
	}
	return m, nil
}

func readAlgorithm(trainer []byte) (algorithm, error) {
	found := unigram
	err := eachField(trainer, func(field protowire.Number, value []byte) error {
		if field == trainerAlgorithm {
			number, _ := protowire.ConsumeVarint(value)
			found = algorithm(number)
		}
		return nil
	})
	return found, err
}

// highestID looks only at the ids that a caption can get. The multilingual SigLIP's file ends with a hundred
// placeholders, which its tower does not embed.
func (m *sentencePiece) highestID() int64 {
	highest := max(m.end, m.pad, slices.Max(m.bytes[:]))
	for _, p := range m.pieces {
		highest = max(highest, p.id)
	}
	return highest
}

// frame gives the words' ids and the end mark, padded to length.
func (m *sentencePiece) frame(words []Word, length int, pad int64) []int64 {
	ids := slices.Repeat([]int64{pad}, length)
	at := 0
	for _, w := range words {
		at += copy(ids[at:length-1], w.IDs)
	}
	ids[at] = m.end
	return ids
}

func (m *sentencePiece) addPiece(message []byte) error {
	p := piece{id: int64(len(m.sizes))}
	text := ""
	kind := uint64(kindNormal)
	err := eachField(message, func(field protowire.Number, value []byte) error {
		switch field {
		case pieceText:
			text = string(value)
		case pieceScore:
			bits, _ := protowire.ConsumeFixed32(value)
			p.score = math.Float32frombits(bits)
		case pieceKind:
			kind, _ = protowire.ConsumeVarint(value)
		}
		return nil
	})
	m.sizes = append(m.sizes, len(text)-len(space)*strings.Count(text, space))
	switch {
	case kind == kindUserDefined && m.algorithm == byteBPE && text != "":
		m.userDefined = append(m.userDefined, text)
		fallthrough
	case kind == kindNormal:
		m.pieces[text] = p
		m.longest = max(m.longest, len(text))
		m.lowest = min(m.lowest, p.score)
	case kind == kindControl && (text == "</s>" || text == "<eos>"):
		m.end = p.id
	case kind == kindControl && text == "<pad>":
		m.pad = p.id
	case kind == kindByte:
		var b byte
		if _, err := fmt.Sscanf(text, "<0x%X>", &b); err != nil {
			return fmt.Errorf("its piece %q is not a byte", text)
		}
		m.bytes[b] = p.id
		m.sizes[p.id] = 1
	}
	return err
}

func (m *sentencePiece) setNormalizer(field protowire.Number, value []byte) (err error) {
	if field != normalizerCharacterMap || len(value) == 0 {
		return nil
	}
	if len(value) < 4 || int64(binary.LittleEndian.Uint32(value)) > int64(len(value)-4) {
		return errors.New("its character map is cut short")
	}
	m.characters, err = spm.NewPrecompiledFrom(value)
	return err
}

// eachField visits a protobuf message's fields. A number is passed in its encoded form.
func eachField(message []byte, visit func(protowire.Number, []byte) error) error {
	for len(message) > 0 {
		field, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return errors.New("it is cut short or is not a sentencepiece model")
		}
		_, _, tag := protowire.ConsumeTag(message)
		value := message[tag:length]
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		if err := visit(field, value); err != nil {
			return err
		}
		message = message[length:]
	}
	return nil
}
