package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/download"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

// fetch downloads a file into the cache, in the layout of huggingface_hub.
func (s *Source) fetch(ctx context.Context, name string) error {
	header := credentials()
	found, size, err := download.Head(ctx, s.address(name), header, s.log)
	if status, ok := errors.AsType[*download.StatusError](err); ok && status.Code == http.StatusUnauthorized && header != nil {
		header = nil // the hub refuses a stale token even for a public model
		found, size, err = download.Head(ctx, s.address(name), header, s.log)
	}
	if err != nil {
		return s.explain(ctx, name, err)
	}
	commit := found.Get("X-Repo-Commit")
	etag := cmp.Or(found.Get("X-Linked-Etag"), found.Get("ETag"))
	digest := strings.Trim(strings.TrimPrefix(etag, "W/"), `"`)
	// The commit and the digest become file names, so nothing but hex may pass.
	if !commitID.MatchString(commit) || !blobID.MatchString(digest) || s.commit != "" && commit != s.commit {
		return fmt.Errorf("the answer for %s of model %s lacks the right commit and checksum; check HF_ENDPOINT and any proxy", name, s.name)
	}
	if linked, err := strconv.ParseInt(found.Get("X-Linked-Size"), 10, 64); err == nil {
		size = linked
	}
	first := s.commit == ""
	s.commit = commit

	blob := filepath.Join(s.cache, "blobs", digest)
	if _, err := os.Stat(blob); err != nil {
		file := download.File{Name: name, URL: s.address(name), Header: header, Size: size, Digest: digest}
		if err := file.Save(ctx, blob, s.log); err != nil {
			return err
		}
	}
	if err := link(blob, s.snapshot(name)); err != nil {
		return disk.Explain(s.snapshot(name), err)
	}
	if first {
		return disk.WriteBytes(filepath.Join(s.cache, "refs", s.branch), []byte(commit))
	}
	return nil
}

func link(blob, path string) error {
	dir := filepath.Dir(path)
	target, err := filepath.Rel(dir, blob)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	tmp := disk.TempName(dir)
	defer os.Remove(tmp)
	if err := os.Symlink(target, tmp); err != nil {
		return err
	}
	return os.Rename(tmp, path)
}

func (s *Source) address(name string) string {
	endpoint := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	return endpoint + "/" + s.repo + "/resolve/" + url.PathEscape(cmp.Or(s.commit, s.branch)) + "/" + name
}

func (s *Source) explain(ctx context.Context, name string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if status, ok := errors.AsType[*download.StatusError](err); ok {
		switch reason := status.Header.Get("X-Error-Code"); {
		case reason == "GatedRepo":
			return fault.Errorf(err, "model %s is gated; accept its terms on the hub and set HF_TOKEN", s.name)
		case reason == "RevisionNotFound":
			return fault.Errorf(err, "model %s has no revision %s; check what follows the @", s.repo, s.branch)
		case status.Code == http.StatusTooManyRequests:
			return fault.Errorf(err, "the hub keeps refusing %s of model %s for too many requests; try again later, or set HF_TOKEN, which has a higher limit", name, s.name)
		case reason == "EntryNotFound", reason == "" && status.Code == http.StatusNotFound && s.commit != "":
			return s.absent(err, name)
		case status.Code == http.StatusUnauthorized, status.Code == http.StatusForbidden, status.Code == http.StatusNotFound:
			return fmt.Errorf("model %s is neither a folder nor on the hub (%w); check its spelling, or set HF_TOKEN to a valid token if it is private", s.name, err)
		}
	}
	return fmt.Errorf("cannot reach the hub for %s of model %s: %w; check the network and HF_ENDPOINT, or pass a model's folder to --model", name, s.name, err)
}
