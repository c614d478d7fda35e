package source

import "context"

// Fault returns the error that error_path or error_action finds in a successful reply, such as one event of a
// stream. It changes nothing, and may be called from any goroutine.
func (c *Core) Fault(ctx context.Context, reply *Reply) error { return c.failure(ctx, reply, false) }
