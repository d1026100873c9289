package tokens

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sugarme/tokenizer/spm"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	space = "▁"
	// commonPieces is how many of the likeliest pieces are looked through for function words.
	commonPieces = 200
)

// Field numbers and piece kinds of sentencepiece_model.proto.
const (
	modelPiece, modelNormalizer      = 1, 3
	normalizerCharacterMap           = 2
	pieceText, pieceScore, pieceKind = 1, 2, 3
	kindNormal, kindControl          = 1, 3
	kindByte                         = 6
)

// sentencePiece is a Unigram model with byte fallback.
type sentencePiece struct {
	pieces        map[string]piece
	size          int
	longest       int     // bytes in the longest piece
	lowest        float32 // the worst piece's score
	bytes         [256]int64
	end           int64
	functionWords map[string]bool
	characters    *spm.Precompiled // nil if the model maps none
}

type piece struct {
	id    int64
	score float32
}

func parseSentencePiece(data []byte) (*sentencePiece, error) {
	m := &sentencePiece{pieces: map[string]piece{}, functionWords: map[string]bool{}, end: -1}
	err := eachField(data, func(field protowire.Number, value []byte) error {
		switch field {
		case modelPiece:
			return m.addPiece(value)
		case modelNormalizer:
			return eachField(value, m.setNormalizer)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if m.end < 0 || m.lowest == 0 || slices.Contains(m.bytes[:], 0) {
		return nil, errors.New("it is not a Unigram model with byte fallback and an end mark")
	}
	byScore := slices.SortedFunc(maps.Keys(m.pieces), func(a, b string) int {
		return cmp.Or(cmp.Compare(m.pieces[b].score, m.pieces[a].score), cmp.Compare(a, b))
	})
	for _, text := range byScore[:min(commonPieces, len(byScore))] {
		if word, ok := strings.CutPrefix(text, space); ok {
			m.functionWords[word] = true
		}
	}
	return m, nil
}

func (m *sentencePiece) addPiece(message []byte) error {
	p := piece{id: int64(m.size)}
	text := ""
	kind := uint64(kindNormal)
	m.size++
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
	switch {
	case kind == kindNormal:
		m.pieces[text] = p
		m.longest = max(m.longest, len(text))
		m.lowest = min(m.lowest, p.score)
	case kind == kindControl && text == "</s>":
		m.end = p.id
	case kind == kindByte:
		var b byte
		if _, err := fmt.Sscanf(text, "<0x%X>", &b); err != nil {
			return fmt.Errorf("its piece %q is not a byte", text)
		}
		m.bytes[b] = p.id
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
