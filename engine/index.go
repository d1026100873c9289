package engine

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"golang.org/x/net/html"

	"github.com/modality-bias-eval/modbias/internal/download"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

// findOnIndex looks a file up on a Python package index. It asks for the HTML form of the simple API, which every
// index and mirror serves. Its errors advise wayOut.
func findOnIndex(ctx context.Context, index, project, file, wayOut string) (string, error) {
	base, err := url.Parse(strings.TrimRight(index, "/") + "/" + project + "/")
	if err != nil {
		return "", fault.Errorf(err, "PIP_INDEX_URL is not a URL; correct or unset it")
	}
	page, final, err := download.Page(ctx, base.String(), http.Header{"Accept": {"text/html"}})
	if err != nil {
		return "", fmt.Errorf("cannot look up %s at %s: %w; check the network and PIP_INDEX_URL, or %s", project, base.Redacted(), err, wayOut)
	}
	location, err := url.Parse(final)
	if err != nil {
		return "", err
	}
	for tokens := html.NewTokenizer(bytes.NewReader(page)); tokens.Next() != html.ErrorToken; {
		for _, attribute := range tokens.Token().Attr {
			link, err := location.Parse(attribute.Val)
			if attribute.Key != "href" || err != nil || path.Base(link.Path) != file {
				continue
			}
			if link.Host == base.Host && link.Scheme == base.Scheme {
				link.User = base.User
			}
			return link.String(), nil
		}
	}
	return "", fmt.Errorf("%s does not list %s; set PIP_INDEX_URL to an index that does, or %s", base.Redacted(), file, wayOut)
}
