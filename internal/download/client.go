// Package download fetches files over HTTP. It retries, resumes and verifies, and takes proxies from the environment.
package download

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

const (
	attempts     = 4
	longestPause = 120 // seconds that a server may ask for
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

func retry(ctx context.Context, attempt func() error) error {
	for n := 1; ; n++ {
		err := attempt()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if _, again := errors.AsType[transient](err); !again || n == attempts {
			return err
		}
		pause := FirstPause << (n - 1)
		if status, ok := errors.AsType[*StatusError](err); ok {
			seconds, _ := strconv.Atoi(status.Header.Get("Retry-After"))
			pause = max(pause, time.Duration(min(seconds, longestPause))*FirstPause)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// send makes one request. Credentials never follow a redirect to another host, and a HEAD request stops there,
// because the first host's headers are the ones that describe the file.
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
		if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
			if method == http.MethodHead {
				return http.ErrUseLastResponse
			}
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
