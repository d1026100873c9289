package table

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
)

// The Weibo set (Jin et al., 2017) has three lines for each post: its fields with bars between them, its images' URLs
// followed by "null", and its text. It has no header.

// WeiboFormat begins such a table's Format. Rewrite makes CSV of it.
const WeiboFormat = "three lines a post"

var weiboFields = []string{
	"id", "user_name", "tweet_url", "user_url", "publish_time", "original", "retweet_count", "comment_count", "praise_count",
	"user_id", "user_authentication_type", "user_fans_count", "user_follow_count", "user_tweet_count", "publish_platform",
}

var (
	weiboPost   = regexp.MustCompile(`^\w+(\|[^|]*){10,}$`)
	weiboImages = regexp.MustCompile(`^((https?://[^|\s]+|null)\|?)*$`)
)

func isWeibo(head []byte) bool {
	lines := bytes.FieldsFunc(head, func(r rune) bool { return r == '\n' || r == '\r' })
	return len(lines) > 1 && weiboPost.Match(bytes.TrimSpace(lines[0])) && weiboImages.Match(bytes.TrimSpace(lines[1]))
}

func (t *Table) startWeibo(text input, _ Hints) error {
	posts := weibo{newLines(text.open())}
	t.Format = WeiboFormat
	t.Family = "Weibo"
	t.next = posts.next
	t.rewrite = (&delimited{separator: ","}).rewrite // the format has no place for a class
	return t.setColumns(append(append([]string{}, weiboFields...), "images", "text"))
}

type weibo struct{ *lines }

// next goes by what the lines hold and not by their count, so that a lost or an added line costs at most one post.
func (w weibo) next() (Row, error) {
	first, err := w.peek(0)
	if err != nil {
		return Row{}, err
	}
	row := Row{Line: w.number + 1}
	w.drop(1)
	if Trim(first) == "" {
		return row, nil
	}
	rest, err := w.untilNextPost()
	if err != nil {
		return Row{}, err
	}
	images, text, _ := strings.Cut(rest, "\n")
	fields := strings.SplitN(Trim(first), "|", len(weiboFields))
	row.Cells = append(resized(fields, len(weiboFields)), Trim(images), Trim(text))
	if !weiboImages.MatchString(Trim(images)) {
		row.Fault = "the post's second line does not list its images"
	}
	return row, nil
}

func (w weibo) untilNextPost() (string, error) {
	var rest strings.Builder
	for n := 0; ; n++ {
		line, err := w.peek(0)
		if errors.Is(err, io.EOF) {
			return rest.String(), nil
		}
		if err != nil {
			return "", err
		}
		// A text may be full of bars too, so where it is due a post must also be followed by its images.
		textIsDue := n == 1
		if weiboPost.MatchString(Trim(line)) && (!textIsDue || w.imagesFollow()) {
			return rest.String(), nil
		}
		w.drop(1)
		if rest.Len() <= maxLine { // the row is past the limit on a field long before
			rest.WriteString(line + "\n")
		}
	}
}

func (w weibo) imagesFollow() bool {
	line, _ := w.peek(1) // an error shows again when that line's turn comes
	return Trim(line) != "" && weiboImages.MatchString(Trim(line))
}
