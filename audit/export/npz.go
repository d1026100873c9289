package export

import (
	"archive/zip"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"
)

// writeNPZ streams each array into a zip entry. The Go libraries for .npy need a whole array in memory.
func writeNPZ(w io.Writer, s *sheet) error {
	archive := zip.NewWriter(w)
	for _, a := range s.arrays {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: a.name + ".npy", Method: zip.Store, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)})
		if err != nil {
			return err
		}
		descr := a.kind.numpy
		var convert func([]byte) []byte
		if a.kind == text { // fixed-width UTF-32, which loads without pickle
			width := s.longest(a, utf8.RuneCount)
			descr, convert = fmt.Sprint(descr, width), func(row []byte) []byte {
				wide := make([]byte, 0, 4*width)
				for _, r := range string(row) {
					wide = le.AppendUint32(wide, uint32(r))
				}
				return wide[:4*width]
			}
		}
		if _, err := entry.Write(npyHeader(descr, append([]int{s.rows}, a.shape...))); err != nil {
			return err
		}
		if err := s.stream(entry, a, convert); err != nil {
			return err
		}
	}
	return archive.Close()
}

func npyHeader(descr string, shape []int) []byte {
	const magic = "\x93NUMPY\x01\x00"
	sizes := strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")
	if len(shape) == 1 {
		sizes += ","
	}
	// Some readers expect NumPy's own spacing, to the letter.
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, sizes)
	header += strings.Repeat(" ", 63-(len(magic)+2+len(header))%64) + "\n"
	return append(le.AppendUint16([]byte(magic), uint16(len(header))), header...)
}

func namesInNPZ(file *os.File, size int64) (names []string, err error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, err
	}
	for _, entry := range archive.File {
		names = append(names, strings.TrimSuffix(entry.Name, ".npy"))
	}
	return names, nil
}
