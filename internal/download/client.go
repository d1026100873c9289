// Package download fetches files over HTTP. It retries, resumes and verifies, and takes proxies from the environment.
package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/progress"
)

const (
	attempts     = 4
	longestPause = 301 // seconds that a server may ask for; the hub counts requests over five minutes
)

// FirstPause is the wait before the first retry; each later one doubles. Tests shorten it.
var FirstPause = time.Second

// StatusError is an answer that is neither a success nor a redirect.
type StatusError struct {
	Code   int
	Header http.Header
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code))
}

// transient marks a failure that another attempt may not meet.
type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

func retry(ctx context.Context, log io.Writer, attempt func() error) error {
	for n := 1; ; n++ {
		err := attempt()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if _, again := errors.AsType[transient](err); !again || n == attempts {
			return err
		}
		pause := FirstPause << (n - 1)
		if seconds := askedPause(err); seconds > 0 {
			progress.Note(log, "Waiting %d s, as the server asks", seconds)
			pause = max(pause, time.Duration(seconds)*FirstPause)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// spentQuota matches a RateLimit header such as "resolvers";r=0;t=55: no requests remain for 55 seconds.
var spentQuota = regexp.MustCompile(`;\s*r=0\s*;\s*t=(\d{1,9})`)

// askedPause is how many seconds a server's refusal says to wait, or 0.
func askedPause(err error) int {
	status, ok := errors.AsType[*StatusError](err)
	if !ok {
		return 0
	}
	seconds, _ := strconv.Atoi(status.Header.Get("Retry-After"))
	if quota := spentQuota.FindStringSubmatch(status.Header.Get("RateLimit")); quota != nil {
		reset, _ := strconv.Atoi(quota[1])
		seconds = max(seconds, reset+1) // the header rounds down
	}
	return min(seconds, longestPause)
}

// describesFile tells the hub's redirect to a file's content, whose own headers are the ones that describe the file,
// from its redirect to a repository's new name.
func describesFile(redirect http.Header, toOtherHost bool) bool {
	hasChecksum := redirect.Get("X-Repo-Commit") != "" && redirect.Get("ETag") != ""
	return redirect.Get("X-Linked-Etag") != "" || toOtherHost && hasChecksum
}

// send makes one request. Credentials never follow a redirect to another host.
func send(ctx context.Context, method, address string, header http.Header) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, fault.Errorf(err, "its address is not a valid URL")
	}
	for key, values := range header {
		req.Header[key] = values
	}
	req.Header.Set("User-Agent", "modbias")
	req.Header.Set("Accept-Encoding", "identity")
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) >= 10 {
			return errors.New("too many redirects")
		}
		first := via[0].URL
		toOtherHost := next.URL.Host != first.Host || next.URL.Scheme != first.Scheme
		if method == http.MethodHead && describesFile(next.Response.Header, toOtherHost) {
			return http.ErrUseLastResponse
		}
		if toOtherHost {
			next.Header.Del("Authorization")
		}
		return nil
	}}
	resp, err := client.Do(req)
	if err != nil {
		if e, ok := errors.AsType[*url.Error](err); ok {
			err = e.Err // the address may hold a signature or a password
		}
		if e, ok := errors.AsType[*net.DNSError](err); ok && e.IsNotFound {
			return nil, err
		}
		return nil, transient{err}
	}
	if code := resp.StatusCode; code >= 400 {
		_ = resp.Body.Close()
		err := &StatusError{code, resp.Header}
		if code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= 500 {
			return nil, transient{err}
		}
		return nil, err
	}
	return resp, nil
}
