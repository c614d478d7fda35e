package config

import "http_loader/internal/secret"

type parser struct {
	secrets *secret.Set
}
