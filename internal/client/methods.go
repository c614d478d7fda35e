package client

import "slices"

// SignsIn names the ways in which the Client adds credentials to a request.
func (c *Client) SignsIn() []string { return slices.Clone(c.auth.methods) }
