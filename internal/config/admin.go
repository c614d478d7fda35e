package config

import "http_loader/internal/secret"

// Admin is how operators reach a source.
type Admin struct {
	Listen  string
	Token   secret.Text
	Enabled bool
	// RecordDir, unless empty, is where exchanges are recorded.
	RecordDir string
}

func (s *Source) adminKeys() group {
	a := &s.Admin
	return group{"Operations", []key{
		{"enabled", flag(&a.Enabled), "on", "With `off`, the input starts paused."},
		{"admin_listen", text(&a.Listen), "", "Address of the admin API and status page."},
		{"admin_token", credential(&a.Token), "", "Bearer token that the admin API asks for."},
		{"record_dir", text(&a.RecordDir), "", "Record every exchange here, for `http-loader run --replay`."},
	}}
}
