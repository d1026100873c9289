package disk

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// SHA256 is the SHA-256 of a file, in hex.
func SHA256(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, f); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

const (
	large = 16 << 20 // bytes from which a sum is worth remembering
	// tick is the step of the coarsest file system's clock. A file that changed more recently could change again
	// without a new time to show it.
	tick = 2 * time.Second
)

// Remembered is SHA256, but a large file is read again only when it has changed. Any write moves a file's change
// time, which programs cannot set.
func Remembered(path string) (string, error) {
	var info unix.Stat_t
	err := unix.Stat(path, &info)
	changed := time.Unix(info.Ctim.Unix())
	if err != nil || info.Size < large || time.Since(changed) < tick {
		return SHA256(path)
	}
	state := sha256.Sum256(fmt.Append(nil, filepath.Base(path), info.Ino, info.Size, info.Mtim, info.Ctim))
	memo, err := CachePath("digests", hex.EncodeToString(state[:16]))
	if err != nil {
		return SHA256(path)
	}
	if known, _ := os.ReadFile(memo); len(known) == 2*sha256.Size {
		return string(known), nil
	}
	sum, err := SHA256(path)
	if err == nil {
		_ = WriteBytes(memo, []byte(sum)) // without it, the next start only takes longer
	}
	return sum, err
}

// ChecksumSuffix ends the name of the file that holds another's SHA-256.
const ChecksumSuffix = ".sha256"

// Record notes a file's SHA-256 beside it, as sha256sum would, so that a copy on another machine can be checked.
func Record(path, sum string) error {
	return WriteBytes(path+ChecksumSuffix, fmt.Appendf(nil, "%s  %s\n", sum, filepath.Base(path)))
}

var hexSum = regexp.MustCompile(`\b[[:xdigit:]]{64}\b`)

// CheckSHA256 compares a file's SHA-256 with what Record, or a user's own tool, noted, if anything.
func CheckSHA256(path, sum string) error {
	noted, _ := os.ReadFile(path + ChecksumSuffix)
	if want := hexSum.Find(noted); want != nil && !strings.EqualFold(string(want), sum) {
		return fmt.Errorf("%s does not match its checksum in %s; copy it again or, if it was fetched, delete it and run modbias fetch", path, filepath.Base(path)+ChecksumSuffix)
	}
	return nil
}
