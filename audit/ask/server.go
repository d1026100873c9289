package ask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"github.com/sashabaranov/go-openai"

	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

// KeyVariable names the environment variable that holds the server's key, if it needs one.
const KeyVariable = "OPENAI_API_KEY"

const (
	retries      = 6
	alternatives = 20 // tokens whose log-probabilities are asked for: the most that vLLM allows by default
	longestReply = 16 << 20
	firstWait    = time.Second // it doubles with each retry, unless the server says how long to wait
)

// server is a model behind an OpenAI-compatible endpoint. It is safe for concurrent use.
type server struct {
	Options
	address, key string
	client       *openai.Client
	http         *retryablehttp.Client

	reached    atomic.Bool // it has replied at least once
	noLogProbs atomic.Bool // it turns down requests for them
	waited     atomic.Bool
}

func newServer(o Options) (*server, error) {
	u, err := url.Parse(o.Endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, fault.Usagef("--endpoint takes an address such as http://localhost:8000/v1, with no key in it; put any key in %s", KeyVariable)
	}
	u.Path = cmp.Or(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions"), "/v1")
	s := &server{Options: o, address: u.String(), key: strings.TrimSpace(os.Getenv(KeyVariable))}
	s.http = &retryablehttp.Client{
		// Pictures and captions go to the endpoint alone, so no proxy is used and no redirect followed.
		HTTPClient: &http.Client{
			Timeout:       o.Timeout,
			Transport:     &http.Transport{MaxIdleConnsPerHost: o.Parallel},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax: retries, RetryWaitMin: firstWait, RetryWaitMax: 30 * firstWait,
		CheckRetry: s.worthRetrying, Backoff: retryablehttp.DefaultBackoff, ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	config := openai.DefaultConfig(s.key)
	config.BaseURL, config.HTTPClient = s.address, s
	s.client = openai.NewClientWithConfig(config)
	return s, nil
}

// worthRetrying gives up at once on an address that has never answered, which is more likely wrong than busy.
func (s *server) worthRetrying(ctx context.Context, response *http.Response, err error) (bool, error) {
	if failure, is := errors.AsType[*net.OpError](err); is && failure.Op == "dial" && !s.reached.Load() {
		return false, nil
	}
	if response != nil {
		s.reached.Store(true)
	}
	again, stop := retryablehttp.DefaultRetryPolicy(ctx, response, err)
	if again && !s.waited.Swap(true) {
		progress.Note(s.Log, "The server is busy or slow; such requests are sent again after a wait.")
	}
	return again, stop
}

// Do sends the client library's request. It adds a temperature of 0, which the library would take for unset.
func (s *server) Do(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	greedy, err := retryablehttp.NewRequestWithContext(request.Context(), request.Method, request.URL.String(), append([]byte(`{"temperature":0,`), body[1:]...))
	if err != nil {
		return nil, err
	}
	greedy.Header = request.Header
	response, err := s.http.Do(greedy)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 == 3 {
		return nil, errors.Join(fmt.Errorf("it redirects to %s, which is not followed", safe.Short(response.Header.Get("Location"))), response.Body.Close())
	}
	response.Body = http.MaxBytesReader(nil, response.Body, longestReply)
	return response, nil
}

// turnedDown is the server's reason for not taking one request, which need not hold for the next.
type turnedDown string

func (t turnedDown) Error() string { return string(t) }

// complete sends one message, and gives the reply.
func (s *server) complete(ctx context.Context, parts []openai.ChatMessagePart, logProbs bool) (*openai.ChatCompletionChoice, error) {
	request := openai.ChatCompletionRequest{
		Model:     s.Model,
		MaxTokens: s.MaxTokens, //nolint:staticcheck // not every server knows its successor, max_completion_tokens
		Messages:  []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleUser, MultiContent: parts}},
	}
	if logProbs && !s.noLogProbs.Load() {
		request.LogProbs, request.TopLogProbs = true, alternatives
	}
	response, err := s.client.CreateChatCompletion(ctx, request)
	if err == nil && len(response.Choices) == 0 {
		err = errors.New("its reply is no chat completion")
	}
	if err == nil {
		return &response.Choices[0], nil
	}

	status, reason := s.describe(err)
	if !slices.Contains([]int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, status) {
		return nil, fault.Errorf(ctx.Err(), "%s: %s; %s", s.address, reason, wayOut(status, err))
	}
	if request.LogProbs && strings.Contains(strings.ToLower(reason), "logprobs") {
		s.noLogProbs.Store(true)
		return s.complete(ctx, parts, false)
	}
	return nil, turnedDown(reason)
}

// describe gives a failure's HTTP status, if it has one, and what the server said.
func (s *server) describe(err error) (status int, reason string) {
	reason = err.Error()
	if failure, is := errors.AsType[*url.Error](err); is {
		reason = failure.Err.Error()
	}
	if failure, is := errors.AsType[*openai.APIError](err); is {
		status, reason = failure.HTTPStatusCode, failure.HTTPStatus+": "+failure.Message
	}
	if failure, is := errors.AsType[*openai.RequestError](err); is {
		status, reason = failure.HTTPStatusCode, failure.HTTPStatus+": "+string(failure.Body)
	}
	return status, fmt.Sprintf("%.300s", s.withoutKey(reason))
}

// withoutKey is for what the server sends back, which may quote the key. A short one is a placeholder such as "none",
// and may well be a word of the reply.
func (s *server) withoutKey(text string) string {
	if len(s.key) < 8 {
		return text
	}
	return strings.ReplaceAll(text, s.key, "[key]")
}

func wayOut(status int, err error) string {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return "put the server's key in " + KeyVariable
	case status == http.StatusTooManyRequests:
		return "lower --parallel"
	case os.IsTimeout(err):
		return "raise --timeout, or lower --parallel"
	}
	return "check that the server runs, and --endpoint and --model"
}
