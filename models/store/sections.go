package store

import (
	"bytes"
	"encoding/binary"

	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// A record in a ".more" segment adds features to an input that has a record of its own. Its body is a list of
// sections, each a tag, a length in bytes and the content. A reader passes over tags that it does not know, so a later
// release can add a feature to a store without encoding it afresh, and without shutting this one out.
const moreSuffix = ".more"

// The tags. One is never used again for something else.
const textureTag = 1 // float32 values

func appendSection(body []byte, tag uint64, content []byte) []byte {
	body = binary.AppendUvarint(body, tag)
	body = binary.AppendUvarint(body, uint64(len(content)))
	return append(body, content...)
}

// findSection returns the content of the section with a tag, or nil.
func findSection(body []byte, tag uint64) []byte {
	for in := bytes.NewBuffer(body); ; {
		found, badTag := binary.ReadUvarint(in)
		length, badLength := binary.ReadUvarint(in)
		if badTag != nil || badLength != nil || length > uint64(in.Len()) {
			return nil
		}
		content := in.Next(int(length))
		if found == tag {
			return content
		}
	}
}

// Texture returns an image's texture, or nil if the store has none that is intact.
func (rs *Records) Texture(hash Hash) []float32 {
	rs.mu.RLock()
	places := rs.more.all(hash)
	rs.mu.RUnlock()
	for i := range places {
		if content := findSection(firstIntact(places[i:i+1]), textureTag); content != nil {
			return linalg.FromFloat32(content)
		}
	}
	return nil
}

// PutTexture adds an image's texture.
func (rs *Records) PutTexture(hash Hash, texture []float32) error {
	return rs.append(moreSuffix, frame(hash, appendSection(nil, textureTag, linalg.AppendFloat32(nil, texture))))
}
