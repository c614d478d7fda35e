package destination

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// fileDirs returns where a file output writes, or for a name that records fill in, the nearest directory above.
func fileDirs(output Plugin, version Version) []string {
	var placeholders string
	if version.mayBeFrom(Version{5, 1, 0}) {
		placeholders = "$"
		if on("enable_strftime").met(output) {
			placeholders += "%"
		}
	}
	const tag = "tag" // the name of a file that has no other
	file := filepath.Join(output.Get("path"), cmp.Or(output.Get("file"), tag))
	if at := strings.IndexAny(file, placeholders); at >= 0 {
		file = file[:at] + tag
	}
	files := []string{file}
	if fallback := output.Get("fallback_file"); fallback != "" {
		files = append(files, filepath.Join(output.Get("fallback_path"), fallback))
	}
	var dirs []string
	for _, file := range files {
		// /dev/stdout and its like are on no disk.
		if !within(file, "/dev", "/proc") || within(file, "/dev/shm") {
			dirs = append(dirs, filepath.Dir(file))
		}
	}
	return dirs
}

// storeDir gives the directory of an output's own buffer.
func storeDir(byDefault string) func(Plugin, Version) []string {
	return func(output Plugin, _ Version) []string { return []string{cmp.Or(output.Get("store_dir"), byDefault)} }
}

// lastingStoreDir asks for a buffer outside the directories that a reboot empties.
func lastingStoreDir(advised string) setting {
	return setting{Property{"store_dir", advised}, func(output Plugin) bool {
		dir := output.Get("store_dir")
		return dir != "" && !within(dir, "/tmp", "/run", "/var/run", "/dev/shm")
	}}
}

func within(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(filepath.Clean(path)+"/", dir+"/") })
}
