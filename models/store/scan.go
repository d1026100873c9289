package store

import (
	"bytes"
	"errors"
	"io"
)

// scan visits the header and offset of each complete record in a segment. It passes over damage, and stops at a
// torn tail, which is also what a segment looks like while another process is writing to it.
func scan(segment io.ReaderAt, size int64, visit func(header, int64)) error {
	buffer := make([]byte, 1<<16)
	read := func(offset int64, n int) ([]byte, error) {
		n, err := segment.ReadAt(buffer[:n], offset)
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return buffer[:n], err
	}
	for offset := int64(0); offset+headerSize <= size; {
		data, err := read(offset, headerSize)
		if err != nil {
			return err
		}
		if h, ok := parseHeader(data); ok {
			end := offset + headerSize + int64(h.length)
			if end <= size {
				visit(h, offset)
			}
			offset = end
			continue
		}
		if data, err = read(offset+1, len(buffer)); err != nil {
			return err
		}
		if at := bytes.Index(data, []byte(magic)); at >= 0 {
			offset += 1 + int64(at)
		} else {
			offset += int64(len(buffer) - len(magic))
		}
	}
	return nil
}
