package dataset

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// A benchmark is a way in which manifests are laid out. Column names are compared by table.Key.
type benchmark struct {
	name string
	// marks recognises it: the header has a column out of each list.
	marks [][]string
	// These list a role's columns, the preferred first. The plain names are tried after them.
	id, image, text, class []string
	// classes names the values of each class column; "*" stands for all others.
	classes map[string]map[string]string
	// roots lists the folders in which its images may lie, from the manifest's; {} is the manifest's own name,
	// and {class} that of its class.
	roots []string
	// family recognises it by its kind of file, in place of marks.
	family string
	// classInName lists what a file's name may hold, and the class of all its rows if it does. The first counts.
	classInName [][2]string
	join        *join // where its captions are, if it has none

	unquoted      bool // quotation marks are plain text
	imageList     bool // the image cell may list several, with commas
	classIsFolder bool // without a class column, an image's folder is its class
	noID          bool // its id column does not tell rows apart
}

var plain = benchmark{
	name: "plain manifest",
	id:   []string{"id", "sample_id", "uid"},
	image: []string{
		"image", "image_path", "img", "img_path", "image_file", "image_name", "file_name", "file", "path", "image_id",
		"images", "image_paths", "image_url", "img_url", "image_urls", "image_base64",
	},
	text:  []string{"text", "txt", "caption", "clean_title", "title"},
	class: []string{"label", "class", "cls"},
	roots: []string{"."},
}

var fakedditLabels = []string{"2_way_label", "3_way_label", "6_way_label"}

// benchmarks is tried from the top.
var benchmarks = []benchmark{
	{
		name: "Fakeddit", marks: [][]string{{"id"}, fakedditLabels},
		image: []string{"image", "image_path", "id"}, text: []string{"clean_title", "title"}, class: fakedditLabels,
		classes: map[string]map[string]string{
			"2_way_label": {"0": "fake", "1": "true"},
			"3_way_label": {"0": "true", "1": "fake with true text", "2": "fake with false text"},
			"6_way_label": {"0": "true", "1": "satire", "2": "false connection", "3": "imposter", "4": "manipulated", "5": "misleading"},
		},
		roots: []string{"public_image_set", "../public_image_set", "images", "."},
	},
	{
		name: "MMFakeBench", marks: [][]string{{"gt_answers"}, {"image_path"}},
		class: []string{"gt_answers"}, roots: []string{"{}", ".", ".."},
	},
	{
		name: "DGM4", marks: [][]string{{"fake_cls"}, {"fake_image_box", "fake_text_pos"}},
		class: []string{"fake_cls"}, classes: map[string]map[string]string{"fake_cls": {"orig": "real", "*": "fake"}},
		roots: []string{"../..", "..", "."}, noID: true,
	},
	{
		name: "CrisisMMD", marks: [][]string{{"tweet_id"}, {"image_id"}, {"tweet_text"}, {"image", "image_path"}},
		id: []string{"image_id"}, text: []string{"tweet_text"}, roots: []string{".", ".."}, unquoted: true,
	},
	{
		name: "MediaEval", marks: [][]string{{"tweetId", "post_id"}, {"tweetText", "post_text"}, {"imageId(s)", "image_id"}},
		id: []string{"tweetId", "post_id"}, image: []string{"imageId(s)"}, text: []string{"tweetText", "post_text"},
		unquoted: true, imageList: true,
	},
	{
		name: "NewsCLIPpings", marks: [][]string{{"id"}, {"image_id"}, {"falsified"}},
		class: []string{"falsified"}, classes: map[string]map[string]string{"falsified": {"false": "real", "0": "real", "*": "fake"}},
		noID: true, // each caption comes twice, with its own image and with another
		join: &join{
			of: "VisualNews", file: "data.json", folders: []string{"visual_news/origin", "VisualNews/origin", "origin", "visual_news", "VisualNews"},
			key: "id", takes: []taken{{column: "caption", by: "id"}, {column: "image_path", by: "image_id"}},
		},
	},
	{
		name: "Weibo", marks: [][]string{{"tweet_url"}, {"user_authentication_type"}},
		classInName: [][2]string{{"nonrumo", "nonrumor"}, {"rumo", "rumor"}},
		roots:       []string{"../{class}_images", "{class}_images", ".", ".."},
	},
	{name: "WebDataset", family: "WebDataset", text: []string{"txt"}},
	{name: "a row for each name", family: table.FolderFormat, text: []string{"txt"}, classIsFolder: true},
	{name: "VERITE", marks: [][]string{{"caption"}, {"image_path"}, {"label"}}},
	{name: "Hugging Face image folder", marks: [][]string{{"file_name"}}, image: []string{"file_name"}, classIsFolder: true},
}

func recognise(columns []string, family string) benchmark {
	keys := make([]string, len(columns))
	for i, column := range columns {
		keys[i] = table.Key(column)
	}
	absent := func(names []string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(keys, table.Key(name)) })
	}
	for _, b := range benchmarks {
		if !slices.ContainsFunc(b.marks, absent) && (b.family == "" || b.family == family) {
			b.id, b.image = slices.Concat(b.id, plain.id), slices.Concat(b.image, plain.image)
			b.text, b.class = slices.Concat(b.text, plain.text), slices.Concat(b.class, plain.class)
			if b.roots == nil {
				b.roots = plain.roots
			}
			return b
		}
	}
	return plain
}

func hints(o Options) table.Hints {
	h := table.Hints{Encoding: o.Encoding, Unquoted: func(columns []string) bool { return recognise(columns, "").unquoted }}
	var names []string
	for _, name := range slices.Concat([]string{o.ImageColumn, o.TextColumn, o.ClassColumn, o.GroupColumn, o.IDColumn}, o.By) {
		if position(name) != absent {
			h.Positions = append(h.Positions, name)
		} else if name != "" && name != "none" {
			names = append(names, name)
		}
	}
	if names != nil { // a column that has a name has a header
		names = append(names, h.Positions...)
		h.Positions = nil
	}
	for _, b := range append([]benchmark{plain}, benchmarks...) {
		names = slices.Concat(names, b.id, b.image, b.text, b.class)
	}
	for _, name := range names {
		if key := table.Key(name); key != "" {
			h.Known = append(h.Known, key)
		}
	}
	return h
}

// ownName is a manifest's path without its endings.
func ownName(manifest string) string {
	manifest = table.Uncompressed(manifest)
	return strings.TrimSuffix(manifest, filepath.Ext(manifest))
}

func (b benchmark) classOfFile(manifest string) string {
	for _, pair := range b.classInName {
		if strings.Contains(table.Key(filepath.Base(manifest)), pair[0]) {
			return pair[1]
		}
	}
	return ""
}

func (b benchmark) imageRoots(manifest string) (roots []string) {
	blanks := strings.NewReplacer("{}", filepath.Base(ownName(manifest)), "{class}", b.classOfFile(manifest))
	for _, root := range b.roots {
		roots = append(roots, filepath.Join(filepath.Dir(manifest), blanks.Replace(root)))
	}
	return roots
}
