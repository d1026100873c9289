package audit

import "runtime/debug"

// Version names this build of modbias: its module version, which for a clone holds the commit.
func Version() string {
	const module = "github.com/modality-bias-eval/modbias"
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(build.Deps, &build.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
