package trial

import (
	"strings"

	"http_loader/internal/config"
)

func (r *report) files(c *config.Source) {
	r.line("path", strings.Join(c.Files.Paths, "\n"))
}
