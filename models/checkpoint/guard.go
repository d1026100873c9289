package checkpoint

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"
)

// lengthGuard refuses a length in a pickle that passes the end of the file. The unpickler allocates before it reads, and
// running out of memory cannot be recovered from.
type lengthGuard struct {
	*bytes.Reader
	opcode byte
}

// The opcodes that are followed by a length of four bytes, and of eight.
const lengthOf4, lengthOf8 = "BTX\x8b", "\x8d\x8e\x95\x96"

func (b *lengthGuard) ReadByte() (c byte, err error) {
	b.opcode, err = b.Reader.ReadByte()
	return b.opcode, err
}

func (b *lengthGuard) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if n == 4 && strings.IndexByte(lengthOf4, b.opcode) >= 0 || n == 8 && strings.IndexByte(lengthOf8, b.opcode) >= 0 {
		var length [8]byte
		copy(length[:], p[:n])
		if binary.LittleEndian.Uint64(length[:]) > uint64(b.Len()) {
			return 0, io.ErrUnexpectedEOF
		}
	}
	b.opcode = 0
	return n, err
}
