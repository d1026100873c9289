package disk

import (
	"os"
	"path/filepath"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

// UserCache is the user's cache folder, by the XDG rule on every system, as Hugging Face's libraries have it.
func UserCache() (string, error) {
	if dir := os.Getenv("XDG_CACHE_HOME"); dir != "" {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fault.Errorf(err, "there is no home folder to keep downloads in; set HOME or XDG_CACHE_HOME")
	}
	return filepath.Join(home, ".cache"), nil
}

// CachePath names a file or folder in modbias's own cache.
func CachePath(parts ...string) (string, error) {
	dir := os.Getenv("MODBIAS_CACHE")
	if dir == "" {
		root, err := UserCache()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(root, "modbias")
	}
	return filepath.Abs(filepath.Join(append([]string{dir}, parts...)...))
}
