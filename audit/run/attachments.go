package run

import (
	"io"
	"path/filepath"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

// attachment gives the content of a large state file that few commands need, and that Open therefore leaves on disk.
type attachment func() ([]byte, error)

// Attach adds one of modbias's own state files to the run, or with nil takes it away. Save writes it.
// Copies of the Run are not changed.
func (r *Run) Attach(name string, content []byte) {
	changed := map[string]attachment{name: func() ([]byte, error) { return content, nil }}
	for other, load := range r.attachments {
		if other != name {
			changed[other] = load
		}
	}
	if content == nil {
		delete(changed, name)
	}
	r.attachments = changed
}

// Attachment reads such a file. It gives nil if the run has none of that name.
func (r *Run) Attachment(name string) ([]byte, error) {
	load, found := r.attachments[name]
	if !found {
		return nil, nil
	}
	return load()
}

// storedAttachments opens those that run.json lists, so that they can still be read after another run has taken this
// one's place. The files are closed when the Run is collected.
func storedAttachments(from, dir string, files map[string]string) map[string]attachment {
	found := map[string]attachment{}
	for _, name := range attachmentFiles {
		want, listed := files[name]
		if !listed {
			continue
		}
		file, missing := openFile(from, name)
		found[name] = func() (content []byte, err error) {
			if missing != nil {
				return nil, damaged(dir, name, missing)
			}
			err = readChecked(file, want, func(in io.Reader) (err error) {
				content, err = io.ReadAll(in)
				return err
			})
			return content, damaged(dir, name, err)
		}
	}
	return found
}

func damaged(dir, name string, err error) error {
	if err == nil {
		return nil
	}
	return fault.Errorf(err, "%s is missing or damaged; restore it, or run analyze again", filepath.Join(dir, name))
}
