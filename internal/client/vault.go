package client

import "context"

// A Vault keeps the credentials that a server issues and that must outlive the process. It is not used
// before the first Do.
type Vault interface {
	Credentials(ctx context.Context) (map[string][]byte, error)
	SetCredential(ctx context.Context, name string, value []byte) error
}
