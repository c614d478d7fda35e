// Package version names the build.
package version

import "runtime/debug"

// release is set by the linker: -ldflags '-X http_loader/internal/version.release=v1.2.3'.
var release string

// String returns the release, or else what the Go toolchain noted of the module and its commit.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
