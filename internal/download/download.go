package download

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/progress"
)

const (
	// patience is how long a server may stay silent. A caching proxy sends nothing until it has the whole file.
	patience = 5 * time.Minute
	maxPage  = 64 << 20
)

// File describes a download.
type File struct {
	Name   string // as the user knows it
	URL    string
	Header http.Header
	Size   int64  // for the progress bar; 0 if unknown
	Digest string // hex: the SHA-256 of the content, or its 40-digit git blob id
}

// Head returns the headers that describe address, and its length (-1 if unknown). Long waits are noted on log.
func Head(ctx context.Context, address string, header http.Header, log io.Writer) (found http.Header, size int64, err error) {
	err = retry(ctx, log, func() error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		resp, err := send(ctx, http.MethodHead, address, header)
		if err != nil {
			return err
		}
		found = resp.Header
		size = resp.ContentLength
		if resp.StatusCode >= http.StatusMultipleChoices { // that is the length of the redirect's own text
			size = -1
		}
		return resp.Body.Close()
	})
	return found, size, err
}

// Page returns a small document, and its address after redirects.
func Page(ctx context.Context, address string, header http.Header) (body []byte, final string, err error) {
	err = retry(ctx, nil, func() error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		resp, err := send(ctx, http.MethodGet, address, header)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		final = resp.Request.URL.String()
		if body, err = io.ReadAll(io.LimitReader(resp.Body, maxPage)); err != nil {
			return transient{err}
		}
		return nil
	})
	return body, final, err
}

// Save downloads the file to path, where it appears whole and verified, or not at all.
func (f File) Save(ctx context.Context, path string, log io.Writer) error {
	return f.Use(ctx, filepath.Dir(path), log, func(whole *os.File) error {
		err := whole.Sync()
		if err == nil {
			err = os.Rename(whole.Name(), path)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return disk.Explain(path, err)
		}
		if _, err := os.Stat(path); err == nil { // another process finished first, and cleared this one's file away
			return nil
		}
		return disk.Write(path, func(w io.Writer) error {
			_, err := io.Copy(w, io.NewSectionReader(whole, 0, math.MaxInt64))
			return err
		})
	})
}

// Use downloads the file into dir, verifies it, lends it to use, and removes it. What has arrived of a download
// that fails stays in dir under a hidden name, and the next one goes on from there.
func (f File) Use(ctx context.Context, dir string, log io.Writer, use func(*os.File) error) error {
	dst, inherited, err := f.newPartial(dir)
	if err != nil {
		return disk.Explain(dir, err)
	}
	defer dst.Close()
	err = f.fill(ctx, dst, inherited, log)
	if errors.Is(err, errCorrupt) && inherited > 0 { // the fault may be in what an earlier process left
		if err = dst.Truncate(0); err == nil {
			err = f.fill(ctx, dst, 0, log)
		}
	}
	if err == nil {
		if err = use(dst); err == nil {
			f.prune(dir, math.MaxInt64)
		}
		return err
	}
	f.tidyAfterFailure(dst.Name(), inherited, errors.Is(err, errCorrupt))
	if _, local := errors.AsType[*fs.PathError](err); local {
		return disk.Explain(dir, err)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("cannot download %s: %w; check the network or proxy and run the same command again", f.Name, err)
}

// fill completes dst, which has some bytes already. It starts a new round of retries as long as the last gained any.
func (f File) fill(ctx context.Context, dst *os.File, have int64, log io.Writer) error {
	task := progress.Start(log, "Downloading "+f.Name, f.Size, progress.Bytes)
	defer task.End()
	task.Add(int(have))
	for {
		err := retry(ctx, log, func() error { return f.resume(ctx, dst, task) })
		if err == nil {
			return f.verify(dst)
		}
		size, _ := dst.Seek(0, io.SeekEnd)
		if _, again := errors.AsType[transient](err); !again || size <= have {
			return err
		}
		have = size
	}
}

// resume appends to dst whatever it still lacks.
func (f File) resume(ctx context.Context, dst *os.File, task *progress.Task) error {
	have, err := dst.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	header := http.Header{}
	if f.Header != nil {
		header = f.Header.Clone()
	}
	if have > 0 {
		header.Set("Range", fmt.Sprintf("bytes=%d-", have))
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(patience, cancel)
	defer silence.Stop()

	resp, err := send(ctx, http.MethodGet, f.URL, header)
	if status, ok := errors.AsType[*StatusError](err); ok && status.Code == http.StatusRequestedRangeNotSatisfiable {
		return nil // nothing is lacking
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusPartialContent { // the server starts from the beginning
		if err := dst.Truncate(0); err != nil {
			return err
		}
		if _, err := dst.Seek(0, io.SeekStart); err != nil {
			return err
		}
		task.Add(-int(have))
	}
	_, err = io.Copy(io.MultiWriter(dst, task, keepAlive{silence}), resp.Body)
	if _, local := errors.AsType[*fs.PathError](err); err == nil || local {
		return err
	}
	return transient{fault.Errorf(err, "the transfer was cut short")}
}

type keepAlive struct{ timer *time.Timer }

func (k keepAlive) Write(p []byte) (int, error) {
	k.timer.Reset(patience)
	return len(p), nil
}

var errCorrupt = errors.New("it arrived corrupt")

func (f File) verify(dst *os.File) error {
	size, err := dst.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	sum := sha256.New()
	if len(f.Digest) == 2*sha1.Size {
		sum = sha1.New()
		fmt.Fprintf(sum, "blob %d\x00", size)
	}
	if _, err := io.Copy(sum, io.NewSectionReader(dst, 0, size)); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != f.Digest {
		return fmt.Errorf("%w (checksum %.12s, not %.12s) and was discarded", errCorrupt, got, f.Digest)
	}
	return nil
}
