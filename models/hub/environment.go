package hub

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

// These read the variables of huggingface_hub, in its order, so that both find the same cache and token.

// Offline reports whether HF_HUB_OFFLINE, or else TRANSFORMERS_OFFLINE, forbids downloads.
func Offline() bool {
	switch strings.ToLower(cmp.Or(os.Getenv("HF_HUB_OFFLINE"), os.Getenv("TRANSFORMERS_OFFLINE"))) {
	case "1", "true", "yes", "on":
		return true
	}
	return false
}

func cacheRoot() (string, error) { return inHome("hub", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE") }

func credentials() http.Header {
	token := cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN"))
	if path, err := inHome("token", "HF_TOKEN_PATH"); token == "" && err == nil {
		saved, _ := os.ReadFile(path) // most users have none
		token = string(saved)
	}
	token = strings.TrimSpace(token)
	if token == "" {
		return nil
	}
	return http.Header{"Authorization": {"Bearer " + token}}
}

// inHome is the path of name in Hugging Face's folder, unless one of the variables puts it elsewhere.
func inHome(name string, variables ...string) (string, error) {
	for _, variable := range variables {
		if os.Getenv(variable) != "" {
			return pathIn(variable)
		}
	}
	if os.Getenv("HF_HOME") != "" {
		home, err := pathIn("HF_HOME")
		return filepath.Join(home, name), err
	}
	root, err := disk.UserCache()
	return filepath.Join(root, "huggingface", name), err
}

var reference = regexp.MustCompile(`\$(\w+|\{\w+\})`)

// pathIn expands "~" and $NAME in a variable's value, which no shell has done if it comes from a Dockerfile or a
// job's description. A name that is not set stays as it is written.
func pathIn(variable string) (string, error) {
	path := os.Getenv(variable)
	if path == "~" || strings.HasPrefix(path, "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fault.Errorf(err, "%s begins with ~ and there is no home folder; set HOME, or give the whole path", variable)
		}
		path = home + path[1:]
	}
	return reference.ReplaceAllStringFunc(path, func(written string) string {
		if value, set := os.LookupEnv(strings.Trim(written, "${}")); set {
			return value
		}
		return written
	}), nil
}
